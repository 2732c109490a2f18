// From the size of a tile to its rows, its place in the buffer and its cost.
#pragma once

#include "kernels/transpose/tile_plan.hpp"

namespace fundal {

// Without the margin. Longer rows gain nothing, and their lengths must fit 16 bits.
constexpr int64_t kLongestRowBytes = 16'000;

// The axes that can make up a row on one side: those that follow each other without a gap, fastest first.
struct RowAxes {
  RowAxes(const Axes& axes, Side side, int word, const void* address);

  PerAxis<int> order;
  PerAxis<int> position;        // of each axis in that order, or kMaxAxes
  PerAxis<int64_t> start_bits;  // that can be set in the address of a row that ends with each of them
  int64_t longest_bytes = 0;

  [[nodiscard]] bool contains(int axis) const { return position[axis] < kMaxAxes; }
};

// A copy in words, stretched if it converts.
struct TileProblem {
  explicit TileProblem(const StridedCopy& copy) : TileProblem(copy.stretched(), copy.conversion) {}
  TileProblem(const StridedCopy& plain, Conversion kind);

  [[nodiscard]] const RowAxes& rows(Side side) const { return side == Side::dst ? dst_rows : src_rows; }

  const std::byte* dst;
  const std::byte* src;
  Span src_span;
  Conversion conversion;
  int word;
  Axes axes;
  RowAxes dst_rows;
  RowAxes src_rows;
};

struct RowShape {
  unsigned axis_set = 0;  // a bit for each axis that is part of a row
  int last_axis = 0;
  int64_t count = 1;
  int64_t step_bytes = 0;
  int64_t most_bytes = 0;
  int64_t start_bits = 0;

  [[nodiscard]] bool covers(int axis) const { return (axis_set >> axis & 1U) != 0; }

  // The furthest that a row can begin past a boundary.
  [[nodiscard]] int64_t worst_misalignment(int64_t boundary) const {
    return boundary - lowest_bit(start_bits | boundary);
  }
};

constexpr int kNoAxis = -1;

struct TileShape {
  PerAxis<int64_t> size;
  RowShape dst;
  RowShape src;
  int64_t margin_steps = 0;  // along the destination rows' last axis

  // Of a long step, the margin needs only the beginning: it stops this many steps short along a faster axis.
  int short_axis = kNoAxis;
  int64_t steps_short = 0;

  double cost = 0;

  [[nodiscard]] int64_t loaded(int axis) const { return size[axis] + (axis == dst.last_axis ? margin_steps : 0); }

  // Enough for the longest row at the worst alignment.
  [[nodiscard]] int64_t src_chunks(const TileRules& rules) const;
  [[nodiscard]] int64_t dst_chunks(const TileRules& rules) const;

  [[nodiscard]] int column_entries(int word) const;
};

struct BufferLayout {
  PerAxis<int64_t> stride;
  int64_t data_bytes;
  int64_t total_bytes;
};

// `padding` is added to the distance between neighbouring source rows.
BufferLayout lay_out_buffer(const TileProblem& problem, const TileRules& rules, const TileShape& shape, int padding);

// Nothing if the tile breaks a limit, or was to have a margin and has no use for one.
std::optional<TileShape> shape_tile(const TileProblem& problem, const TileRules& rules, const PerAxis<int64_t>& size,
                                    bool margin);

// The tiles that the planner chooses among. In tile_plan.cpp.
std::vector<TileShape> candidate_tiles(const TileProblem& problem, const TileRules& rules);

}  // namespace fundal
