// Our dealings with one offload runtime: which device its loops use, and what is in its table. Not thread-safe.
#pragma once

#include <map>
#include <set>

#include "backend/backend.hpp"
#include "interop/offload_runtime.hpp"

namespace fundal {

// Addresses that loops use, and the device memory behind them. A slab is mapped to itself.
struct Mapping {
  int device;
  Span addresses;
  std::byte* memory;

  [[nodiscard]] bool is_slab() const { return address_of(memory) == addresses.begin; }
};

// Where our memory is, and so where loops belong.
enum class LoopSide {
  gpu,
  host,
  host_for_want_of_gpu,  // a runtime that has a GPU of a maker whom we lack is left on it
};

struct BridgeRules {
  LoopSide side;
  std::vector<std::string> gpu_backends = {};  // of this build
};

class OffloadLink {
 public:
  OffloadLink(Backend& backend, const BridgeRules& rules, const OffloadRuntime& runtime)
      : backend_(backend), rules_(rules), runtime_(runtime) {}

  [[nodiscard]] const OffloadRuntime& runtime() const { return runtime_; }

  // As in Bridge.
  void select(int device);
  [[nodiscard]] bool reaches(int device) const { return openmp_reaches(device) || openacc_reaches(device); }
  [[nodiscard]] int default_device() const;
  bool shares_host_memory(int device) { return kinship_with(device) == Kinship::shares_host_memory; }
  std::optional<NativeStream> stream_of_queue(int device, int queue);

  // Where the program has mapped a host address to, or null.
  std::byte* mapped_address(int device, void* host);

  // False if the runtime has another mapping there.
  bool enter(const Mapping& mapping);
  void leave(const Mapping& mapping);

 private:
  // What the runtime's device of a number is to ours of that number.
  enum class Kinship {
    none,                // it has no such device, or that is another maker's
    same,                // as far as anyone can tell
    shares_host_memory,  // it has no table, and its loops use host arrays as they are
  };

  [[nodiscard]] bool openmp_reaches(int device) const;
  [[nodiscard]] bool openacc_reaches(int device) const;
  [[nodiscard]] bool has_foreign_gpu() const;
  void send_loops_to(int device);
  Kinship kinship_with(int device);
  Kinship examine(int device);
  Place place_of_its_memory(int device);

  Backend& backend_;
  const BridgeRules& rules_;
  OffloadRuntime runtime_;
  std::map<int, Kinship> kinships_;
  bool has_warned_ = false;
  std::set<int64_t> entered_;
};

}  // namespace fundal
