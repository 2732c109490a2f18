#include "kernels/transpose/tile_shape.hpp"

#include <utility>

#include "kernels/transpose/tile_load.hpp"

namespace fundal {
namespace {

// An aligned destination row of this length is written at full speed.
constexpr int64_t kLongRowBytes = 512;

// Bounds the column table.
constexpr int64_t kLongestColumnPeriod = 512;

// Joins axes into a row, fastest first, until the tile cuts one short or the row is long enough.
// An axis along which the tile takes a single step joins the row only for a margin to run on along it.
RowShape shape_rows(const TileProblem& problem, Side side, const PerAxis<int64_t>& size, bool margin) {
  RowShape rows;
  for (const int k : problem.rows(side).order) {
    const int64_t step = problem.axes[k].step(side);
    const bool too_long =
        step * size[k] > kLongestRowBytes || (side == Side::dst && step > kLongestColumnPeriod * problem.word);
    // A longer row would only need a longer column table.
    const bool long_enough = side == Side::dst && step >= kLongRowBytes && rows.start_bits % kGpuLineBytes == 0;
    if (rows.axis_set != 0 && ((size[k] == 1 && !margin) || too_long || long_enough)) break;
    rows.axis_set |= 1U << k;
    rows.last_axis = k;
    rows.step_bytes = step;
    rows.most_bytes = size[k] * step;
    rows.start_bits = problem.rows(side).start_bits[problem.rows(side).position[k]];
    if (size[k] < problem.axes[k].extent) {
      rows.start_bits |= rows.most_bytes;
      // Reversed rows are cut from the far end.
      if (problem.axes[k].stride(side) < 0) rows.start_bits |= problem.axes[k].extent * step;
      break;
    }
  }
  for (int k = 0; k < size.size(); ++k) rows.count *= rows.covers(k) ? 1 : size[k];
  return rows;
}

// Leaves out the source rows that a long step of margin can do without. Unless a slower axis multiplies them, they are
// the last in the buffer, which follows the destination's order, and the last by number, which walking_order sees to.
void shorten_margin(const TileProblem& problem, TileShape& shape, int64_t overhang) {
  for (int k = shape.size.size() - 1; k >= 0; --k) {
    if (k == shape.dst.last_axis || shape.src.covers(k) || shape.size[k] == 1) continue;
    if (!shape.dst.covers(k)) return;
    shape.short_axis = k;
    shape.steps_short = shape.size[k] - std::min(shape.size[k], ceil_div(overhang, problem.axes[k].dst_stride));
    shape.src.count -= shape.src.count / (shape.loaded(shape.dst.last_axis) * shape.size[k]) * shape.steps_short;
    return;
  }
}

// Lengthens the tile along the destination rows, by as much as a row can begin past a sector boundary.
// False if the rows have no use for that.
bool add_margin(const TileProblem& problem, const TileRules& rules, TileShape& shape) {
  const int k = shape.dst.last_axis;
  const int64_t overhang = shape.dst.worst_misalignment(rules.sector);
  if (overhang == 0 || shape.dst.most_bytes < overhang || shape.size[k] == problem.axes[k].extent) return false;
  shape.margin_steps = ceil_div(overhang, shape.dst.step_bytes);
  shape.dst.most_bytes += overhang;
  if (shape.src.covers(k)) {
    shape.src.most_bytes = shape.loaded(k) * shape.src.step_bytes;
    if (problem.axes[k].src_stride < 0) shape.src.start_bits |= shape.src.most_bytes;
  } else {
    shape.src.count = shape.src.count / shape.size[k] * shape.loaded(k);
    if (shape.margin_steps == 1) shorten_margin(problem, shape, overhang);
  }
  return true;
}

double real(int64_t number) { return static_cast<double>(number); }

double tiles_along(const TileProblem& problem, const TileShape& shape, int axis) {
  return real(ceil_div(problem.axes[axis].extent, shape.size[axis]));
}

bool is_ragged(const RowShape& rows, const TileRules& rules) {
  return (rows.start_bits | rows.most_bytes) % rules.sector != 0;
}

// With a margin, only the rows at the ends of the last axis stay ragged.
double share_of_ragged_dst_rows(const TileProblem& problem, const TileRules& rules, const TileShape& shape) {
  if (shape.margin_steps > 0) return 1 / tiles_along(problem, shape, shape.dst.last_axis);
  return is_ragged(shape.dst, rules) ? 1 : 0;
}

// A kernel that starts early has only the room that the one before it leaves. Blocks that find none then crowd onto
// the first multiprocessors to finish, unless there are enough for all. This is worst just above half a Hopper GPU.
double crowding(double tiles) {
  constexpr double kTilesAtOnce = 132 * 8;
  return 2 * tiles > kTilesAtOnce ? 2 * std::max(1 - tiles / kTilesAtOnce, 0.0) : 0;
}

// What the whole copy costs beyond moving its bytes. Linear in the rules' costs, which is what lets them be fitted.
double cost_of(const TileProblem& problem, const TileRules& rules, const TileShape& shape) {
  int64_t useful_bytes = problem.word;
  double tiles = 1;
  for (int k = 0; k < shape.size.size(); ++k) {
    useful_bytes *= shape.size[k];
    tiles *= tiles_along(problem, shape, k);
  }
  const double each_src_row = rules.src_row_cost + (is_ragged(shape.src, rules) ? rules.ragged_src_row_cost : 0);
  const double each_dst_row =
      rules.dst_row_cost + share_of_ragged_dst_rows(problem, rules, shape) * rules.ragged_dst_row_cost;
  const int64_t margin_bytes = shape.src.count * shape.src.most_bytes - useful_bytes;
  const int64_t words_read =
      round_up(shape.dst.count * shape.dst_chunks(rules), rules.warp_threads) * (kChunkBytes / problem.word);
  return tiles * (rules.tile_cost + each_src_row * real(shape.src.count) + each_dst_row * real(shape.dst.count) +
                  rules.margin_cost * real(margin_bytes) + rules.read_cost * real(words_read) +
                  rules.column_cost * shape.column_entries(problem.word)) +
         rules.latency_cost * real(useful_bytes) * (1 + crowding(tiles));
}

}  // namespace

RowAxes::RowAxes(const Axes& axes, Side side, int word, const void* address) : position(axes.size(), kMaxAxes) {
  int64_t lowest = address_of(address);
  for (const int k : fastest_first(axes, side)) {
    if (axes[k].step(side) != std::max<int64_t>(longest_bytes, word)) break;
    longest_bytes = axes[k].step(side) * axes[k].extent;
    if (axes[k].stride(side) < 0) lowest -= longest_bytes - axes[k].step(side);
    position[k] = order.size();
    order.push_back(k);
    start_bits.push_back(lowest);
    for (int other = 0; other < axes.size(); ++other)
      start_bits.back() |= contains(other) ? 0 : axes[other].stride(side);
  }
}

TileProblem::TileProblem(const StridedCopy& plain, Conversion kind)
    : dst(plain.dst),
      src(plain.src),
      src_span(plain.span(Side::src)),
      conversion(kind),
      word(plain.word_size()),
      axes(plain.word_axes(word)),
      dst_rows(axes, Side::dst, word, dst),
      src_rows(axes, Side::src, word, src) {}

int64_t TileShape::src_chunks(const TileRules& rules) const {
  return round_up(src.most_bytes + src.worst_misalignment(rules.load_alignment), rules.load_alignment) / kChunkBytes;
}

int64_t TileShape::dst_chunks(const TileRules& rules) const {
  const int64_t bytes = size[dst.last_axis] * dst.step_bytes + dst.worst_misalignment(rules.sector);
  return round_up(bytes, rules.sector) / kChunkBytes;
}

int TileShape::column_entries(int word) const {
  return column_table_size(static_cast<int>(dst.step_bytes / word), word);
}

BufferLayout lay_out_buffer(const TileProblem& problem, const TileRules& rules, const TileShape& shape, int padding) {
  BufferLayout layout{PerAxis<int64_t>(problem.axes.size(), 0), 0, 0};
  int64_t span = shape.src.most_bytes;
  // Two rows must not share a chunk, since chunks arrive whole.
  const int64_t gap = shape.src.worst_misalignment(kChunkBytes) > 0 ? kChunkBytes - problem.word : 0;
  for (int k = 0; k < problem.axes.size(); ++k) {
    if (shape.src.covers(k)) {
      layout.stride[k] = problem.axes[k].src_stride;
    } else if (shape.loaded(k) > 1) {
      int64_t stride = span + gap + std::exchange(padding, 0);
      // Equal to the source's stride modulo a chunk, so that a chunk that is aligned there is aligned here.
      stride += (problem.axes[k].src_stride - stride) & (kChunkBytes - 1);
      // An odd number of lines visits every set of a cache.
      if (!rules.banked && (stride + kCpuLineBytes / 2) / kCpuLineBytes % 2 == 0) stride += kCpuLineBytes;
      layout.stride[k] = stride;
      span += (shape.loaded(k) - 1) * stride;
    }
  }
  if (shape.short_axis != kNoAxis) span -= shape.steps_short * layout.stride[shape.short_axis];
  layout.data_bytes = round_up(span + gap, kGpuLineBytes);
  layout.total_bytes = layout.data_bytes + (shape.src.count + shape.dst.count) * int64_t{sizeof(TileRow)} +
                       shape.column_entries(problem.word) * int64_t{sizeof(ColumnPair)};
  return layout;
}

std::optional<TileShape> shape_tile(const TileProblem& problem, const TileRules& rules, const PerAxis<int64_t>& size,
                                    bool margin) {
  TileShape shape{size, shape_rows(problem, Side::dst, size, margin), shape_rows(problem, Side::src, size, false)};
  if ((margin && !add_margin(problem, rules, shape)) || std::max(shape.src.count, shape.dst.count) > rules.most_rows ||
      std::max(shape.src.most_bytes, shape.dst.most_bytes) > kMostRowBytes) {
    return std::nullopt;
  }
  if (lay_out_buffer(problem, rules, shape, 0).total_bytes > rules.most_buffer_bytes) return std::nullopt;
  shape.cost = cost_of(problem, rules, shape);
  return shape;
}

}  // namespace fundal
