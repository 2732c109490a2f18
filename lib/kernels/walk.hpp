// From a word's number to its offsets on the two sides of a copy. The number has a digit for each axis.
#pragma once

#include "kernels/device_code.hpp"
#include "views/strided_copy.hpp"

namespace fundal {

struct WalkAxis {
  int64_t dst_stride;
  int64_t src_stride;
  Divisor extent;
};

struct Walk {
  int rank;  // at least 1
  WalkAxis axes[kMaxAxes];
};

// Neighbouring numbers are neighbours on the `leading` side.
inline Walk plan_walk(const StridedCopy& plain, int word, Side leading) {
  Walk walk{};
  const Axes axes = plain.word_axes(word);
  for (const int k : fastest_first(axes, leading)) {
    walk.axes[walk.rank++] = {axes[k].dst_stride, axes[k].src_stride, Divisor(axes[k].extent)};
  }
  return walk;
}

// A thread works on several words at once, so that their loads fly together.
template <int kCount>
struct WordPlaces {
  int rest[std::size_t{kCount}];  // of each number, after the axes so far. After all, zero unless it lies past the end
  int64_t dst[std::size_t{kCount}] = {};
  int64_t src[std::size_t{kCount}] = {};

  FUNDAL_DEVICE WordPlaces(int first, int step) {
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) rest[w] = first + w * step;
  }

  FUNDAL_DEVICE void follow(const Walk& walk, int first_axis, int end_axis) {
    for (int k = first_axis; k < end_axis; ++k) {
      const WalkAxis axis = walk.axes[k];
      FUNDAL_UNROLL
      for (int w = 0; w < kCount; ++w) add(w, axis, axis.extent.take_digit(rest[w]));
    }
  }

 private:
  FUNDAL_DEVICE void add(int w, const WalkAxis& axis, int digit) {
    // Unsigned, which takes fewer instructions, and may wrap for a number past the end.
    const auto step = [&](int64_t& offset, int64_t stride) {
      offset = static_cast<int64_t>(static_cast<std::uint64_t>(offset) +
                                    static_cast<unsigned>(digit) * static_cast<std::uint64_t>(stride));
    };
    step(dst[w], axis.dst_stride);
    step(src[w], axis.src_stride);
  }
};

}  // namespace fundal
