#include "layout/tile_layout.hpp"

#include <cstdlib>
#include <utility>

#include "layout/tile_banks.hpp"
#include "layout/tile_kernel.hpp"

namespace fundal {
namespace {

constexpr int64_t kLongRowBytes = 512;

// Bounds the column table.
constexpr int64_t kLongestColumnPeriod = 512;

PerAxis<int> gapless_axes(const Axes& axes, Side side, int word) {
  PerAxis<int> result;
  int64_t expected = word;
  for (const int k : fastest_first(axes, side)) {
    if (axes[k].stride(side) != expected) break;
    result.push_back(k);
    expected *= axes[k].extent;
  }
  return result;
}

RowShape shape_rows(const TileProblem& problem, Side side, const PerAxis<int64_t>& size) {
  RowShape rows{};
  for (const int k : problem.row_axes(side)) {
    const int64_t step = problem.axes[k].stride(side);
    const bool too_long =
        step * size[k] > kLongestRowBytes || (side == Side::dst && step / problem.word > kLongestColumnPeriod);
    // A longer row would only need a longer column table.
    const bool long_enough =
        side == Side::dst && step >= kLongRowBytes && problem.row_start_bits(side, rows.axes.size()) % 128 == 0;
    if (!rows.axes.empty() && (size[k] == 1 || too_long || long_enough)) break;
    rows.axes.push_back(k);
    rows.step_bytes = step;
    rows.most_steps = size[k];
    if (size[k] < problem.axes[k].extent) break;
  }
  rows.count = 1;
  for (int k = 0; k < size.size(); ++k) rows.count *= rows.covers(k) ? 1 : size[k];
  rows.start_bits = problem.row_start_bits(side, rows.axes.size());
  if (rows.most_steps < problem.axes[rows.axes.back()].extent) rows.start_bits |= rows.most_bytes();
  return rows;
}

// The furthest that a row can begin past a boundary.
int64_t worst_misalignment(const RowShape& rows, int64_t boundary) {
  const int64_t bits = rows.start_bits | boundary;
  return boundary - (bits & -bits);
}

int64_t src_chunks(const TileRules& rules, const TileShape& shape) {
  return round_up(shape.src.most_bytes() + worst_misalignment(shape.src, rules.load_alignment), rules.load_alignment) /
         kChunkBytes;
}

int64_t dst_chunks(const TileShape& shape) {
  const int64_t bytes =
      shape.size[shape.dst.axes.back()] * shape.dst.step_bytes + worst_misalignment(shape.dst, kStoreAlignment);
  return round_up(bytes, kStoreAlignment) / kChunkBytes;
}

struct BufferLayout {
  PerAxis<int64_t> stride;
  int64_t data_bytes;
  int64_t total_bytes;
};

BufferLayout lay_out_buffer(const TileProblem& problem, const TileRules& rules, const TileShape& shape, int padding) {
  BufferLayout layout{PerAxis<int64_t>(problem.axes.size(), 0), 0, 0};
  int64_t span = shape.src.most_bytes();
  // Two rows must not share a chunk, since chunks arrive whole.
  const int64_t gap = worst_misalignment(shape.src, kChunkBytes) > 0 ? kChunkBytes - problem.word : 0;
  for (int k = 0; k < problem.axes.size(); ++k) {
    if (shape.src.covers(k)) {
      layout.stride[k] = problem.axes[k].src_stride;
    } else if (shape.loaded[k] > 1) {
      int64_t stride = span + gap + std::exchange(padding, 0);
      stride += (problem.axes[k].src_stride - stride) & (kChunkBytes - 1);
      if (!rules.banked && (stride + 32) / 64 % 2 == 0) stride += 64;  // an odd number of lines visits every set
      layout.stride[k] = stride;
      span += (shape.loaded[k] - 1) * stride;
    }
  }
  layout.data_bytes = round_up(span + gap, 128);
  const int columns = column_table_size(static_cast<int>(shape.dst.step_bytes / problem.word), problem.word);
  layout.total_bytes = layout.data_bytes + (shape.src.count + shape.dst.count) * int64_t{sizeof(TileRow)} +
                       columns * int64_t{sizeof(std::uint16_t)};
  return layout;
}

// Tiles that run at the same time should make long stretches on both sides, so each next axis of the walk lengthens
// the shorter. Writes matter more, so the first goes along the destination unless the source's rows take only a few
// tiles to finish. Whole axes come first; they only decide the order of the rows.
PerAxis<int> walking_order(const TileProblem& problem, const TileRules& rules, const TileShape& shape) {
  const PerAxis<int> dst_order = fastest_first(problem.axes, Side::dst);
  const PerAxis<int> src_order = fastest_first(problem.axes, Side::src);
  PerAxis<int> order;
  for (const int k : src_order) {
    if (shape.size[k] == problem.axes[k].extent) order.push_back(k);
  }

  const auto is_waiting = [&](int k) { return std::ranges::find(order, k) == order.end(); };
  const auto stretch = [&](int k, Side side) { return std::abs(problem.axes[k].stride(side)) * shape.size[k]; };
  for (bool first = true; order.size() < problem.axes.size(); first = false) {
    const int dst_next = *std::ranges::find_if(dst_order, is_waiting);
    const int src_next = *std::ranges::find_if(src_order, is_waiting);
    const bool along_src =
        first ? ceil_div(problem.axes[src_next].extent, shape.size[src_next]) <= rules.most_tiles_src_first
              : stretch(src_next, Side::src) < stretch(dst_next, Side::dst);
    order.push_back(along_src ? src_next : dst_next);
  }
  return order;
}

TileSide describe_side(const RowShape& rows, const PerAxis<int>& order, int64_t chunks) {
  return {.rows = static_cast<int>(rows.count),
          .last_axis = static_cast<int>(std::ranges::find(order, rows.axes.back()) - order.begin()),
          .step_bytes = static_cast<int>(rows.step_bytes),
          .most_steps = static_cast<int>(rows.most_steps),
          .chunks = Divisor(chunks)};
}

TilePlan describe(const TileProblem& problem, const TileRules& rules, const TileShape& shape, int padding) {
  const BufferLayout buffer = lay_out_buffer(problem, rules, shape, padding);
  const PerAxis<int> order = walking_order(problem, rules, shape);

  TilePlan plan{};
  plan.word = problem.word;
  plan.row_alignment = shape.has_halo() ? rules.sector : 1;
  plan.swizzle_shift = kNoSwizzle;
  plan.load_alignment = rules.load_alignment;
  const int64_t whole_row_bytes = problem.axes[shape.dst.axes.back()].extent * shape.dst.step_bytes;
  plan.has_ragged_ends = (shape.dst.start_bits | whole_row_bytes) % kChunkBytes != 0;
  plan.data_bytes = static_cast<int>(buffer.data_bytes);
  plan.buffer_bytes = static_cast<int>(buffer.total_bytes);

  plan.src = describe_side(shape.src, order, src_chunks(rules, shape));
  plan.dst = describe_side(shape.dst, order, dst_chunks(shape));

  plan.chunks_together = plan.dst.chunks;
  plan.dst_rows = Divisor(plan.dst.rows);
  plan.src_begin = problem.src_span.begin - address_of(problem.src);
  plan.src_end = problem.src_span.end - address_of(problem.src);
  plan.src_is_whole_chunks = (problem.src_span.begin | problem.src_span.end) % kChunkBytes == 0;

  plan.tiles = 1;
  for (const int k : order) {
    const Axis& axis = problem.axes[k];
    const int64_t tiles = ceil_div(axis.extent, shape.size[k]);
    plan.tiles *= static_cast<int>(tiles);
    plan.axes[plan.rank++] = {.dst_stride = axis.dst_stride,
                              .src_stride = axis.src_stride,
                              .extent = static_cast<int>(axis.extent),
                              .size = static_cast<int>(shape.size[k]),
                              .buffer_stride = static_cast<int>(buffer.stride[k]),
                              .tiles = Divisor(tiles),
                              .dst_rows = Divisor(shape.dst.covers(k) ? 1 : shape.size[k]),
                              .src_rows = Divisor(shape.src.covers(k) ? 1 : shape.loaded[k])};
  }

  plan.column_period = Divisor(shape.dst.step_bytes / problem.word);
  for (const int k : std::span(shape.dst.axes.begin(), shape.dst.axes.end() - 1)) {
    plan.columns[plan.column_rank++] = {Divisor(shape.size[k]), static_cast<int>(buffer.stride[k])};
  }
  return plan;
}

}  // namespace

TileProblem::TileProblem(const StridedCopy& copy)
    : dst(copy.dst),
      src(copy.src),
      src_span(copy.span(Side::src)),
      word(copy.word_size()),
      axes(copy.word_axes(word)),
      dst_row_axes(gapless_axes(axes, Side::dst, word)),
      src_row_axes(gapless_axes(axes, Side::src, word)) {}

int64_t TileProblem::longest_row(Side side) const {
  int64_t bytes = row_axes(side).empty() ? 0 : word;
  for (const int k : row_axes(side)) bytes *= axes[k].extent;
  return bytes;
}

int64_t TileProblem::row_start_bits(Side side, int count) const {
  const std::span in_row(row_axes(side).begin(), static_cast<std::size_t>(count));
  int64_t bits = address_of(side == Side::dst ? dst : src);
  for (int k = 0; k < axes.size(); ++k) {
    if (std::ranges::find(in_row, k) == in_row.end()) bits |= axes[k].stride(side);
  }
  return bits;
}

std::optional<TileShape> shape_tile(const TileProblem& problem, const TileRules& rules, const PerAxis<int64_t>& size,
                                    bool halo) {
  TileShape shape{size, size, shape_rows(problem, Side::dst, size), shape_rows(problem, Side::src, size), 0};
  const auto is_ragged = [&](const RowShape& rows) {
    return (rows.start_bits | rows.most_bytes()) % rules.sector != 0;
  };
  double ragged_dst_rows = is_ragged(shape.dst) ? static_cast<double>(shape.dst.count) : 0;
  const int64_t payload = shape.src.count * shape.src.most_bytes();

  if (halo) {
    const int k = shape.dst.axes.back();
    const int64_t overhang = worst_misalignment(shape.dst, rules.sector);
    if (overhang == 0 || size[k] == 1 || size[k] == problem.axes[k].extent) return std::nullopt;
    shape.loaded[k] += ceil_div(overhang, shape.dst.step_bytes);
    shape.dst.most_steps = shape.loaded[k];
    if (shape.src.covers(k)) {
      shape.src.most_steps = shape.loaded[k];
    } else {
      shape.src.count = shape.src.count / size[k] * shape.loaded[k];
    }
    ragged_dst_rows /= static_cast<double>(ceil_div(problem.axes[k].extent, size[k]));  // the array's own ends remain
  }

  if (std::max(shape.src.count, shape.dst.count) > rules.most_rows ||
      std::max(shape.src.most_bytes(), shape.dst.most_bytes()) > kMostRowBytes ||
      lay_out_buffer(problem, rules, shape, 0).total_bytes > rules.most_buffer_bytes) {
    return std::nullopt;
  }

  const double src_row_cost = rules.src_row_cost + (is_ragged(shape.src) ? rules.ragged_src_row_cost : 0);
  shape.cost = rules.tile_cost + src_row_cost * static_cast<double>(shape.src.count) +
               rules.dst_row_cost * static_cast<double>(shape.dst.count) + rules.ragged_dst_row_cost * ragged_dst_rows +
               rules.halo_cost * static_cast<double>(shape.src.count * shape.src.most_bytes() - payload);
  const int64_t period = shape.dst.step_bytes / problem.word;
  const int64_t gathered = round_up(shape.dst.count * dst_chunks(shape), 32) * (kChunkBytes / problem.word);
  shape.cost += rules.gather_cost * static_cast<double>(gathered) +
                rules.column_cost * column_table_size(static_cast<int>(period), problem.word);
  for (int k = 0; k < size.size(); ++k) shape.cost *= static_cast<double>(ceil_div(problem.axes[k].extent, size[k]));
  return shape;
}

TilePlan lay_out_tiles(const TileProblem& problem, const TileRules& rules, const TileShape& shape) {
  TilePlan best = describe(problem, rules, shape, 0);
  if (!rules.banked) return best;

  int fewest = choose_swizzle(best, problem.dst, problem.src);
  const auto consider = [&](TilePlan plan) {
    if (is_good_enough(fewest, problem.word) || plan.buffer_bytes > rules.most_buffer_bytes) return;
    const int passes = choose_swizzle(plan, problem.dst, problem.src);
    if (passes < fewest) best = plan;
    fewest = std::min(fewest, passes);
  };
  consider(describe(problem, rules, shape, kChunkBytes));
  if (problem.word == 1) consider(describe(problem, rules, shape, 2 * kChunkBytes));

  // A long row may lie in a quarter of the banks whatever the swizzle. Then a warp should take a line of four rows.
  constexpr int kChunksPerLine = 8;
  if (problem.word <= 2 && best.dst.chunks.value() >= 3 * kChunksPerLine && best.dst.rows > 1) {
    TilePlan interleaved = best;
    interleaved.chunks_together = Divisor(kChunksPerLine);
    interleaved.dst.chunks = Divisor(round_up(best.dst.chunks.value(), kChunksPerLine));
    fewest -= fewest / 8;  // its idle threads must be paid for
    consider(interleaved);
  }
  return best;
}

}  // namespace fundal
