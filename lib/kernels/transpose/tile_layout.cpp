#include "kernels/transpose/tile_layout.hpp"

#include "kernels/transpose/tile_banks.hpp"
#include "kernels/transpose/tile_store.hpp"

namespace fundal {
namespace {

// Until the destination's stretches are this long, they come before the source's.
constexpr int64_t kShortStretchBytes = 16 * KiB;

// Tiles that run at the same time should make long stretches on both sides, so each next axis of the walk lengthens
// the shorter. Writes matter more, so the first goes along the destination unless the source's rows take only a few
// tiles to finish. Whole axes come first; they only decide the order of the rows, where a short margin's must be last.
PerAxis<int> walking_order(const TileProblem& problem, const TileRules& rules, const TileShape& shape) {
  const PerAxis<int> dst_order = fastest_first(problem.axes, Side::dst);
  const PerAxis<int> src_order = fastest_first(problem.axes, Side::src);
  PerAxis<int> order;
  for (const int k : src_order) {
    if (shape.size[k] == problem.axes[k].extent && k != shape.short_axis) order.push_back(k);
  }
  if (shape.short_axis != kNoAxis) order.push_back(shape.short_axis);

  const auto is_waiting = [&](int k) { return std::ranges::find(order, k) == order.end(); };
  const auto stretch = [&](int k, Side side) { return problem.axes[k].step(side) * shape.size[k]; };
  for (bool first = true; order.size() < problem.axes.size(); first = false) {
    const int dst_next = *std::ranges::find_if(dst_order, is_waiting);
    const int src_next = *std::ranges::find_if(src_order, is_waiting);
    const bool along_src =
        first ? ceil_div(problem.axes[src_next].extent, shape.size[src_next]) <= rules.most_tiles_src_first
              : stretch(dst_next, Side::dst) > std::max(stretch(src_next, Side::src), kShortStretchBytes);
    order.push_back(along_src ? src_next : dst_next);
  }
  return order;
}

TileSide describe_side(const RowShape& rows, const PerAxis<int>& order, int64_t chunks) {
  return {.rows = narrow<int>(rows.count),
          .last_axis = narrow<int>(std::ranges::find(order, rows.last_axis) - order.begin()),
          .step_bytes = narrow<int>(rows.step_bytes),
          .most_bytes = narrow<std::int16_t>(rows.most_bytes),
          .chunks = Divisor(chunks)};
}

TilePlan describe(const TileProblem& problem, const TileRules& rules, const TileShape& shape, const PerAxis<int>& order,
                  int padding) {
  const BufferLayout buffer = lay_out_buffer(problem, rules, shape, padding);

  TilePlan plan{};
  plan.form = copy_form(problem.word, problem.conversion);
  plan.word = problem.word;
  plan.store_alignment = rules.sector;
  plan.row_alignment = shape.margin_steps > 0 ? rules.sector : 1;
  plan.swizzle_shift = kNoSwizzle;
  plan.load_alignment = rules.load_alignment;
  const int64_t whole_row_bytes = problem.axes[shape.dst.last_axis].extent * shape.dst.step_bytes;
  plan.has_ragged_ends = (shape.dst.start_bits | whole_row_bytes) % kChunkBytes != 0;
  plan.data_bytes = narrow<int>(buffer.data_bytes);
  plan.buffer_bytes = narrow<int>(buffer.total_bytes);

  plan.src = describe_side(shape.src, order, shape.src_chunks(rules));
  plan.dst = describe_side(shape.dst, order, shape.dst_chunks(rules));

  for (int k = 0; k < problem.axes.size(); ++k) {
    const int64_t stride = problem.axes[k].src_stride;
    if (shape.src.covers(k) && stride < 0) plan.reversed_bytes -= narrow<int>((shape.loaded(k) - 1) * stride);
  }

  plan.chunks_together = plan.dst.chunks;
  plan.dst_rows = Divisor(plan.dst.rows);
  plan.edge_chunks[0] = std::uint32_t(((problem.src_span.begin - 1) & -kChunkBytes) - address_of(problem.src));
  plan.edge_chunks[1] = std::uint32_t((problem.src_span.end & -kChunkBytes) - address_of(problem.src));

  plan.tiles = 1;
  for (const int k : order) {
    const Axis& axis = problem.axes[k];
    const int64_t tiles = ceil_div(axis.extent, shape.size[k]);
    plan.tiles = narrow<int>(plan.tiles * tiles);
    plan.axes[plan.rank++] = {.dst_stride = axis.dst_stride,
                              .src_stride = axis.src_stride,
                              .extent = narrow<int>(axis.extent),
                              .size = narrow<int>(shape.size[k]),
                              .buffer_stride = narrow<int>(buffer.stride[k]),
                              .tiles = Divisor(tiles),
                              .dst_rows = Divisor(shape.dst.covers(k) ? 1 : shape.size[k]),
                              .src_rows = Divisor(shape.src.covers(k) ? 1 : shape.loaded(k))};
  }

  plan.column_step = narrow<int>(buffer.stride[shape.dst.last_axis]);
  plan.column_period = Divisor(shape.dst.step_bytes / problem.word);
  for (const int k : problem.dst_rows.order) {
    if (k == shape.dst.last_axis) break;
    plan.columns[plan.column_rank++] = {Divisor(shape.size[k]), narrow<int>(buffer.stride[k])};
  }
  return plan;
}

// A long row may lie in a few banks whatever the swizzle. Then a warp should take a little of each of eight rows.
TilePlan interleaved(TilePlan plan, const TileRules& rules) {
  const int chunks = rules.warp_threads / 8;
  plan.chunks_together = Divisor(chunks);
  plan.dst.chunks = Divisor(round_up(plan.dst.chunks.value(), chunks));
  return plan;
}

}  // namespace

TilePlan lay_out_tiles(const TileProblem& problem, const TileRules& rules, const TileShape& shape) {
  const PerAxis<int> order = walking_order(problem, rules, shape);
  TilePlan best = describe(problem, rules, shape, order, 0);
  if (!rules.banked) return best;

  ReadCost least = choose_swizzle(best, problem.dst, problem.src, rules.warp_threads);
  const auto consider = [&](TilePlan plan) {
    if (plan.buffer_bytes > rules.most_buffer_bytes) return;
    const ReadCost cost = choose_swizzle(plan, problem.dst, problem.src, rules.warp_threads);
    if (cost.total >= least.total) return;
    best = plan;
    least = cost;
  };
  if (!least.is_good_enough && problem.word <= kWidestInterleavedWord && best.dst.rows > 1)
    consider(interleaved(best, rules));

  const bool interleave = is_interleaved(best);
  for (int chunks = 1; !least.is_good_enough && chunks <= (problem.word == 1 ? 2 : 1); ++chunks) {
    const TilePlan padded = describe(problem, rules, shape, order, chunks * kChunkBytes);
    consider(interleave ? interleaved(padded, rules) : padded);
  }
  return best;
}

}  // namespace fundal
