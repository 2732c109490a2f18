// The allocations whose addresses a plan has kept, so that it can refuse to run once one has gone.
#pragma once

#include <map>
#include <string>

#include "operations/locator.hpp"

namespace fundal {

// Not thread-safe.
class Dependencies {
 public:
  explicit Dependencies(Registry& registry) : registry_(registry) {}

  void add(const Location& location);
  void add(const Dependencies& others);

  // `since` completes "... has been freed since".
  void require_live(const char* since);

 private:
  struct Dependency {
    LiveRange range;
    std::string description;  // outlives the allocation
  };

  Registry& registry_;
  std::map<int64_t, Dependency> by_serial_;
  int64_t removals_when_checked_ = -1;
};

}  // namespace fundal
