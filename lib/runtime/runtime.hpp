// The library's state. The first call builds it, and it is never destroyed: GPU runtimes can crash when they are called
// from static destructors, and the program's own destructors may still call us.
#pragma once

#include <atomic>
#include <memory>

#include "backend/selection.hpp"
#include "interop/bridge.hpp"
#include "interop/emulated_loops.hpp"
#include "memory/pins.hpp"
#include "objects/heap.hpp"
#include "operations/reducer.hpp"
#include "operations/resizer.hpp"
#include "runtime/streams.hpp"

namespace fundal {

class Batch;
class Index;
class Mirror;

struct Runtime {
  Runtime(Settings chosen_settings, const GpuBackends& gpus);

  // The number of a device, or of FUNDAL_CURRENT_DEVICE. Refuses any other.
  int resolve_device(int device);

  // A thread keeps to its own choice even if another changes `mydev`.
  void select_device(int device, bool is_own_choice = true);

  // What fundal_init does: the host-fallback policy.
  void initialise(int local_rank, unsigned flags);
  void finalise();
  void notice_offloaded_loop();

  // Checks and completes the caller's options, which may be null or from another version of the header.
  Request request(std::size_t bytes, const fundal_alloc_options* options, Purpose purpose = Purpose::array);

  const Settings settings;
  Workers workers;
  const Selection selection;
  Backend& backend;
  std::atomic<RegistryPolicy> policy;
  std::atomic<bool> initialised{false};

  std::unique_ptr<Trace> trace;
  Waits waits;
  DeviceChoice device_choice;
  Bridge bridge;
  EmulatedLoops emulated_loops;
  Pools pools;
  Registry registry;
  AddressTable table;
  Executor executor;
  std::unique_ptr<Checker> checker;
  Allocator allocator;
  Locator locator;
  Graphs graphs;
  LateFailures late_failures;
  const Services services;
  Copier copier;
  Arrays arrays;
  Resizer resizer;
  Reducer reducer;
  Twins twins;
  Heaps heaps;
  Pins pins;
  Streams streams;
  Handles<fundal_batch, std::shared_ptr<Batch>> batches{"batch"};
  Handles<fundal_index, std::shared_ptr<Index>> indices{"index"};
  Handles<fundal_graph, std::shared_ptr<Graph>> graph_handles{"graph"};
  Handles<fundal_mirror, std::shared_ptr<Mirror>> mirrors{"mirror"};

 private:
  std::optional<View> device_copy_of(const View& host);
  int device_of_job();
  int device_in_force();
  void announce_fallback();
  void notice_program_with_loops();
  void warn_if_loops_miss_gpu(std::string_view advice);

  std::once_flag fallback_announced_;
  std::atomic<bool> has_judged_loops_{false};
};

// The flags of fundal_declare_loops.
inline std::atomic<unsigned> declared_loops{0};

// Starts the library if need be. A start that fails is tried again by the next call.
Runtime& runtime();

// Null until the library has started, and in a forked child.
Runtime* started_runtime();

}  // namespace fundal
