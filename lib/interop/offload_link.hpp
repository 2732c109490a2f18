// Our dealings with one offload runtime: which device its loops use, and what is in its table. Not thread-safe.
#pragma once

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

class OffloadLink {
 public:
  OffloadLink(Backend& backend, bool on_gpu, const OffloadRuntime& runtime)
      : backend_(backend), on_gpu_(on_gpu), runtime_(runtime) {}

  [[nodiscard]] const OffloadRuntime& runtime() const { return runtime_; }

  // As in Bridge.
  void select(int device);
  [[nodiscard]] bool reaches(int device) const { return openmp_reaches(device) || openacc_reaches(device); }
  [[nodiscard]] int default_device() const;

  // Where the program has mapped a host address to, or null.
  std::byte* mapped_address(int device, void* host);

  // As in Bridge.
  std::optional<NativeStream> stream_of_queue(int device, int queue);

  // False if the runtime has another mapping there.
  bool enter(const Mapping& mapping);
  void leave(const Mapping& mapping);

 private:
  [[nodiscard]] bool openmp_reaches(int device) const;
  [[nodiscard]] bool openacc_reaches(int device) const;
  void introduce(int device);

  Backend& backend_;
  bool on_gpu_;
  OffloadRuntime runtime_;
  std::set<int> introduced_;
  std::set<int64_t> entered_;
};

}  // namespace fundal
