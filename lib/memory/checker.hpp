// FUNDAL_CHECK: guard bands round each block, poison in new and freed memory, and a delay before reuse.
#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "memory/pools.hpp"
#include "memory/registry.hpp"

namespace fundal {

// Blocking access to memory of any kind, which the layer above provides.
class MemoryAccess {
 public:
  virtual ~MemoryAccess() = default;
  virtual void set_bytes(Place place, std::span<std::byte> memory, std::byte value) = 0;
  virtual void read_bytes(Place place, const std::byte* memory, std::span<std::byte> result) = 0;
};

class Checker {
 public:
  static constexpr int64_t kGuardBytes = kBlockAlignment;

  Checker(MemoryAccess& access, Waits& waits, Pools& pools, Registry& registry)
      : access_(access), waits_(waits), pools_(pools), registry_(registry) {}

  // Takes a fresh block with room for both guards, and moves its address past the first.
  void arm(Allocation& allocation);

  // Takes over an allocation that has left the registry; its block returns to the pool later. This and the next two
  // return a description of each stray write that they find, and repair it so that it is reported once.
  std::vector<std::string> retire(Allocation allocation);
  std::vector<std::string> examine_all();
  std::vector<std::string> release_retired();

  // The description of the freed block that holds an address, or "".
  std::string describe_retired(const void* address);

  void list_leaks();

 private:
  using Findings = std::vector<std::string>;

  void paint(Place place, std::byte* start, int64_t bytes, std::byte colour);
  std::optional<Span> damage(Place place, std::byte* start, int64_t bytes, std::byte colour);
  void examine_guards(const Allocation& allocation, Findings& findings);
  void examine_retired(const Allocation& allocation, Findings& findings);
  void release_oldest(Findings& findings);

  MemoryAccess& access_;
  Waits& waits_;
  Pools& pools_;
  Registry& registry_;
  std::mutex mutex_;
  std::deque<Allocation> retired_;
  int64_t retired_bytes_ = 0;
};

}  // namespace fundal
