// The allocations whose addresses a plan has kept, so that it can refuse to run once one has gone.
#pragma once

#include <map>
#include <string>

#include "operations/locator.hpp"

namespace fundal {

// Not thread-safe.
class Dependencies {
 public:
  struct Dependency {
    LiveRange range;
    std::string label;
    std::string description;  // outlives the allocation
  };
  using BySerial = std::map<int64_t, Dependency>;

  explicit Dependencies(Registry& registry) : registry_(registry), removals_seen_(registry.removals()) {}

  void add(const Location& location);
  void add(const Dependencies& others);
  void forget(int64_t serial);

  // Those that have gone. It takes time for what has been freed since the last call, and not for what is live.
  const BySerial& freed();

  // `since` completes "... has been freed, resized or replaced since".
  void require_live(const char* since);

 private:
  Registry& registry_;
  BySerial live_;
  BySerial freed_;
  int64_t removals_seen_;
};

}  // namespace fundal
