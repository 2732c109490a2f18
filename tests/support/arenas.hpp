// Memory of every kind, for the seeded tests to take their arrays from.
#pragma once

#include <bit>
#include <deque>
#include <span>

#include "support/catch.hpp"
#include "support/random_views.hpp"

namespace support {

constexpr int64_t kArenaBytes = 2 * MiB;

inline unsigned seed() { return static_cast<unsigned>(from_environment("TEST_SEED", 1)); }

// Two blocks of each kind, and one on every other device.
class Arenas {
 public:
  Arenas() {
    for (const int space :
         std::initializer_list<int>{kPageable, FUNDAL_SPACE_PINNED, FUNDAL_SPACE_DEVICE, FUNDAL_SPACE_MANAGED}) {
      for (int k = 0; k < (space == FUNDAL_SPACE_MANAGED ? 1 : 2); ++k) blocks_.emplace_back(kArenaBytes, space);
    }
    for (int device = 1; device < device_count(); ++device) {
      blocks_.emplace_back(kArenaBytes, FUNDAL_SPACE_DEVICE, nullptr, device);
    }
    for (const Memory& block : blocks_) expect_ok(set_bytes(block.data(), kArenaBytes, 0));
  }

  const Memory& any(RandomViews& random) const { return blocks_[unsigned_size(random.below(std::ssize(blocks_)))]; }

 private:
  std::deque<Memory> blocks_;
};

// A random view that is aligned for numbers of that size.
inline fundal_view aligned_view(RandomViews& random, const Memory& block, int64_t size, int64_t number_bytes,
                                const Extents& shape, bool may_broadcast) {
  fundal_view view = random.view(block.data(), kArenaBytes, size, shape, may_broadcast);
  auto* const data = static_cast<std::byte*>(view.data);
  view.data = data - (data - block.data()) % number_bytes;
  return view;
}

template <class Value>
Bytes bytes_of(const std::vector<Value>& values) {
  const auto raw = std::as_bytes(std::span(values));
  return {raw.begin(), raw.end()};
}

template <class Value>
std::vector<Value> values_of(const Bytes& bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

template <class Value>
constexpr fundal_type kTypeOf = std::is_same_v<Value, double>  ? FUNDAL_TYPE_REAL64
                                : std::is_same_v<Value, float> ? FUNDAL_TYPE_REAL32
                                                               : FUNDAL_TYPE_INT8 + std::countr_zero(sizeof(Value));

}  // namespace support
