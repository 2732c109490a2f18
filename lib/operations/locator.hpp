// Finds out where the memory that a caller names lives, and whether it may be used.
#pragma once

#include <atomic>

#include "memory/allocator.hpp"
#include "transfer/planner.hpp"

namespace fundal {

struct Location {
  Endpoint endpoint;
  std::optional<LiveRange> allocation;  // if we know the memory
};

class Locator {
 public:
  Locator(Backend& backend, Waits& waits, Pools& pools, Registry& registry, Allocator& allocator,
          const std::atomic<RegistryPolicy>& policy)
      : backend_(backend), waits_(waits), pools_(pools), registry_(registry), allocator_(allocator), policy_(policy) {}

  // Refuses a range that leaves its allocation, and memory of ours that is not live.
  Location locate(Span span, const char* role);

  // The same for a side of a copy, to which the registry policy applies too.
  Location locate_side(Span span, const char* role, bool must_be_on_device);

  // Refuses memory that the CPU cannot read.
  void require_host_memory(Span span, const char* role);

  // Adds to a message the labels of the arrays that it is about.
  [[noreturn]] void rethrow_with_labels(const Error& error, const View* dst, const View* src);

  std::string label_of(const View& view);

 private:
  Endpoint locate_foreign(Span span, const char* role);

  Backend& backend_;
  Waits& waits_;
  Pools& pools_;
  Registry& registry_;
  Allocator& allocator_;
  const std::atomic<RegistryPolicy>& policy_;
};

}  // namespace fundal
