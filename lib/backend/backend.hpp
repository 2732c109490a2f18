// What the core asks of a platform. Every method is thread-safe, leaves the caller's current device as it was, and
// reports failure by throwing Error. Arguments have been checked.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "views/strided_copy.hpp"

namespace fundal {

struct Kernel;

// In the order of the FUNDAL_SPACE_ constants, but counted from 0.
enum class Space { device, pinned, managed, pageable };

// Where memory lives.
struct Place {
  Space space = Space::pageable;
  int device = 0;

  [[nodiscard]] bool on_gpu() const { return space == Space::device || space == Space::managed; }
};

using NativeStream = void*;
using NativeEvent = void*;
using NativeGraph = void*;

// The default streams have small numbers for handles. The per-thread one has the same number in every thread.
inline bool is_default_stream(NativeStream stream) { return address_of(stream) < 16; }

struct Queue {
  int device = 0;
  NativeStream stream = nullptr;
  int64_t capture = 0;  // the number of the graph capture that records its work, or 0 while work is carried out
};

// The platform had no memory for a stream, an event, a pinned range or a graph. It may once the pools are trimmed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

// Without a stream, a call blocks.
using OptionalStream = std::optional<Queue>;

// What the core needs to know of a back end. It never goes by the name.
struct Traits {
  const char* name;
  const char* platform;  // as MPI libraries call it
  bool has_own_memory;   // otherwise all memory is the CPU's, and the engine takes any copy of any of it
  bool is_real_gpu;      // offloaded loops and a GPU-aware MPI can reach its memory

  [[nodiscard]] bool is_emulation() const { return has_own_memory && !is_real_gpu; }
};

// What a platform knows of an address.
struct Region {
  Place place;
  Span span;  // for pinned memory, the whole range that was pinned with it; empty if the platform does not say
};

struct DeviceNames {
  std::string name;
  std::string vendor;
  std::string driver;
  std::string address;  // the same in every process of a node, however each numbers its devices
};

// Names a device allocation to the other processes of a node.
using SharingKey = std::array<std::byte, 64>;

struct DeviceMemory {
  int64_t free = 0;
  int64_t total = 0;
};

struct PriorityRange {
  int least_urgent = 0;
  int most_urgent = 0;
};

struct Launch {
  Queue queue;
  bool crosses_bus = false;  // a few blocks fill PCIe, and leave the rest of the GPU to other streams
};

// Moves data in a queue's order. Kernels can reach the device's own memory, its peers', and pinned and managed memory.
class Engine {
 public:
  virtual ~Engine() = default;

  // The sides do not overlap. With memory of its own, the copy is flat and each side is of one kind throughout.
  virtual void copy(Queue queue, const StridedCopy& copy) = 0;

  virtual void launch(Launch launch, const Kernel& kernel) = 0;

  // How many threads of a block run in step.
  virtual int warp_threads(int device) = 0;

  // How many parts of the device run blocks side by side.
  virtual int multiprocessors(int device) = 0;

  // Whether kernels on `device` can now reach the memory of `peer`.
  virtual bool enable_peer(int device, int peer) = 0;

  // The address by which kernels know pinned memory.
  virtual std::byte* kernel_address(int device, const void* pinned) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Traits& traits() const = 0;
  virtual Engine& engine() = 0;

  [[nodiscard]] virtual int device_count() const = 0;
  virtual int current_device() = 0;
  virtual void set_current_device(int device) = 0;
  virtual DeviceNames names(int device) = 0;
  virtual DeviceMemory memory(int device) = 0;
  virtual void sync_device(int device) = 0;

  // Aligned to 256 bytes; null when memory has run out.
  virtual void* allocate(Place place, int64_t bytes) = 0;
  virtual void release(Place place, void* memory) = 0;
  virtual void pin(int device, void* host, int64_t bytes) = 0;
  virtual void unpin(int device, void* host) = 0;

  // For a whole allocation of device memory, on a back end with memory of its own. These fail wherever the system
  // does not allow it.
  virtual SharingKey share(int /*device*/, void* /*memory*/) { throw Error(FUNDAL_ERR_BACKEND, "no device memory"); }
  virtual void* open_shared(int /*device*/, const SharingKey& /*key*/) {
    throw Error(FUNDAL_ERR_BACKEND, "no device memory");
  }
  virtual void close_shared(int /*device*/, void* /*memory*/) {}

  // An event that the streams of other processes can wait for. destroy_event ends both kinds.
  virtual NativeEvent create_shared_event(int /*device*/, SharingKey& /*key*/) {
    throw Error(FUNDAL_ERR_BACKEND, "no shared events");
  }
  virtual NativeEvent open_shared_event(int /*device*/, const SharingKey& /*key*/) {
    throw Error(FUNDAL_ERR_BACKEND, "no shared events");
  }

  // Where device memory is the CPU's in disguise: whether the program may touch it.
  virtual void open_to_host(bool /*is_open*/) {}

  // For any address. What the platform does not know is pageable.
  virtual Region locate(const void* address) = 0;

  virtual PriorityRange priority_range(int device) = 0;
  virtual NativeStream create_stream(int device, unsigned flags, int priority) = 0;
  virtual void destroy_stream(Queue queue) = 0;
  virtual void sync_stream(Queue queue) = 0;
  virtual bool is_idle(Queue queue) = 0;
  virtual void wait_event(Queue queue, NativeEvent event) = 0;

  virtual NativeEvent create_event(int device, unsigned flags) = 0;
  virtual void destroy_event(NativeEvent event) = 0;
  virtual void record_event(NativeEvent event, Queue queue) = 0;
  virtual void sync_event(NativeEvent event) = 0;
  virtual bool is_complete(NativeEvent event) = 0;
  virtual double seconds_between(NativeEvent start, NativeEvent stop) = 0;

  // For the null stream, not 0 while any stream that it would wait for is being captured.
  virtual int64_t capture_of(Queue queue) = 0;
  virtual void begin_capture(Queue queue) = 0;

  // The capture is over even if this fails.
  virtual NativeGraph end_capture(Queue queue) = 0;
  virtual void launch_graph(Queue queue, NativeGraph graph) = 0;
  virtual void destroy_graph(int device, NativeGraph graph) = 0;

  // Holds the token, on any thread, until nothing can replay what the queue is capturing.
  virtual void hold_for_capture(Queue queue, std::shared_ptr<void> token) = 0;

  // The program may now destroy or change its GPU contexts, though not while we hold anything of theirs.
  virtual void pause(bool /*holds_anything*/) {}

  virtual void switch_profiler(int /*device*/, bool /*on*/) {}
  virtual void begin_range(const char* /*name*/) noexcept {}
  virtual void end_range() noexcept {}
};

}  // namespace fundal

// A plugin's only export. Returns null, and the reason, if the version is not its own or there is no usable GPU.
extern "C" fundal::Backend* fundal_open_backend(int version, char* reason, std::size_t reason_size);
