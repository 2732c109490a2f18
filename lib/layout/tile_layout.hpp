// From the size of a tile to its rows, its cost and its place in the buffer.
#pragma once

#include <optional>

#include "layout/tile_plan.hpp"

namespace fundal {

// Without the halo. Longer rows gain nothing, and their lengths must fit 16 bits.
constexpr int64_t kLongestRowBytes = 16'000;

// A copy in words, with the axes that can make up a row on each side: those that follow each other without a gap.
struct TileProblem {
  explicit TileProblem(const StridedCopy& copy);

  [[nodiscard]] const PerAxis<int>& row_axes(Side side) const {
    return side == Side::dst ? dst_row_axes : src_row_axes;
  }
  [[nodiscard]] int64_t longest_row(Side side) const;

  // The bits that can be set in the address of a row made of the first `count` row axes.
  [[nodiscard]] int64_t row_start_bits(Side side, int count) const;

  const std::byte* dst;
  const std::byte* src;
  Span src_span;
  int word;
  Axes axes;
  PerAxis<int> dst_row_axes;
  PerAxis<int> src_row_axes;
};

struct RowShape {
  PerAxis<int> axes;  // that make up a row, fastest first
  int64_t count;
  int64_t step_bytes;
  int64_t most_steps;
  int64_t start_bits;

  [[nodiscard]] int64_t most_bytes() const { return most_steps * step_bytes; }
  [[nodiscard]] bool covers(int axis) const { return std::ranges::find(axes, axis) != axes.end(); }
};

struct TileShape {
  PerAxis<int64_t> size;
  PerAxis<int64_t> loaded;  // with the halo
  RowShape dst;
  RowShape src;
  double cost;

  [[nodiscard]] bool has_halo() const { return !(size == loaded); }
};

// Nothing if the tile breaks a limit, or was to have a halo and has no use for one.
std::optional<TileShape> shape_tile(const TileProblem& problem, const TileRules& rules, const PerAxis<int64_t>& size,
                                    bool halo);

TilePlan lay_out_tiles(const TileProblem& problem, const TileRules& rules, const TileShape& shape);

}  // namespace fundal
