// What is live, found by any address inside it.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/brief_lock.hpp"
#include "base/span_map.hpp"
#include "memory/pool.hpp"

namespace fundal {

enum class Purpose {
  array,  // the only kind that statistics count and fundal_free accepts
  twin,
  mirror,
  heap,
  pin,  // the program's own memory, page-locked in place
};

// The facts about an allocation that are cheap to copy.
struct LiveRange {
  std::byte* address = nullptr;
  int64_t bytes = 0;
  Place place;
  Purpose purpose = Purpose::array;
  int64_t serial = 0;  // in allocation order, and never reused

  [[nodiscard]] Span span() const { return Span::at(address, bytes); }
};

struct Allocation : LiveRange {
  Pool::Block* block = nullptr;
  std::string label = {};
  std::vector<void*> call_stack = {};
};

// `array "u" (800 bytes at 0x... on device 0)`
std::string describe(const Allocation& allocation);

class Registry {
 public:
  struct Counts {
    int64_t allocs = 0;
    int64_t bytes = 0;
    int64_t peak_bytes = 0;
  };

  explicit Registry(int devices) : per_device_(static_cast<std::size_t>(devices)) {}

  void add(Allocation&& allocation);

  // Only what begins at that address and has that purpose.
  std::optional<Allocation> remove(const void* address, Purpose purpose);

  // Prefers the allocation that the span begins in.
  std::optional<LiveRange> overlapping(Span span);
  std::optional<Allocation> containing(const void* address);

  // Only what begins at that address and has that purpose.
  std::optional<LiveRange> beginning_at(const void* address, Purpose purpose);

  // Whether the allocation with that serial number still holds the address.
  bool is_live(const void* address, int64_t serial);

  // For messages. Another thread may have freed what was there a moment ago.
  std::string describe_at(const void* address);

  // Oldest first.
  std::vector<Allocation> all();

  Counts counts(int device);
  bool is_empty();

  // While this stays the same, everything that was live still is.
  [[nodiscard]] int64_t removals() const { return removals_; }

  // The serial numbers of what has gone since removals() had that value; nothing if that was too long ago.
  std::optional<std::vector<int64_t>> removed_since(int64_t removals);

 private:
  void count(const LiveRange& range, int sign);

  BriefLock mutex_;
  SpanMap<Allocation> live_;
  Counts total_;
  std::vector<Counts> per_device_;
  int64_t additions_ = 0;
  std::atomic<int64_t> removals_{0};
  std::array<int64_t, 256> latest_removed_{};  // a ring
};

}  // namespace fundal
