// Seeded random sections of arrays.
#pragma once

#include <cmath>
#include <numeric>
#include <random>

#include "support/resources.hpp"

namespace support {

class RandomViews {
 public:
  explicit RandomViews(unsigned seed) : random_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % static_cast<std::uint64_t>(limit)); }
  bool one_in(int64_t count) { return below(count) == 0; }

  int64_t element_size() { return one_in(4) ? 1 + below(24) : int64_t{1} << below(5); }

  // At most `most` elements; now and then none.
  Extents shape(int64_t most) {
    Extents extents(unsigned_size(one_in(20) ? below(FUNDAL_MAX_RANK + 1) : 1 + below(5)));
    int64_t left = std::max<int64_t>(most >> below(8), 1);
    for (std::size_t k = 0; k < extents.size(); ++k) {
      const double share = std::pow(static_cast<double>(left), 1 / static_cast<double>(extents.size() - k));
      extents[k] = std::min(left, 1 + below(one_in(4) ? 6 : static_cast<int64_t>(2 * share)));
      if (extents[k] > 32 && one_in(3)) extents[k] -= extents[k] % 16;
      left /= extents[k];
    }
    std::ranges::shuffle(extents, random_);
    if (!extents.empty() && one_in(100)) extents.back() = 0;
    return extents;
  }

  // Permuted, padded, strided, reversed and misaligned at random, somewhere in the `room` bytes at `base`.
  fundal_view view(std::byte* base, int64_t room, int64_t size, const Extents& extents, bool may_broadcast) {
    fundal_view result = dense(nullptr, size, extents);
    std::vector<std::size_t> order(extents.size());
    std::iota(order.begin(), order.end(), 0);
    if (!one_in(3)) std::ranges::shuffle(order, random_);

    const bool plain = one_in(3);
    int64_t spare = room / 2 / (size * std::max<int64_t>(element_count(result), 1));
    const auto afford = [&](int64_t factor) { return !plain && spare >= factor && (spare /= factor) > 0; };
    int64_t stride = size;
    int64_t origin = 0;
    for (const std::size_t k : order) {
      if (one_in(8) && afford(3)) stride *= 2 + below(2);
      result.stride[k] = stride;
      if (!plain && one_in(6) && extents[k] > 0) {
        origin += (extents[k] - 1) * stride;
        result.stride[k] = -stride;
      }
      if (may_broadcast && one_in(20)) result.stride[k] = 0;
      const int64_t padding = one_in(3) && afford(2) ? below(std::min<int64_t>(extents[k] + 1, 7)) : 0;
      stride *= std::max<int64_t>(extents[k], 1) + padding;
    }
    const int64_t alignment = one_in(5) ? 1 : one_in(2) ? size : 256;
    result.data = base + origin + below(std::min<int64_t>(room - stride, 1024) / alignment + 1) * alignment;
    used_ = std::min(room, stride + 1024 + 64);
    return result;
  }

  // The bytes from `base` that hold the latest view and a margin.
  [[nodiscard]] int64_t used() const { return used_; }

 private:
  std::mt19937_64 random_;
  int64_t used_ = 0;
};

}  // namespace support
