// Choosing the size of a tile. tile_layout.cpp turns the choice into a plan.
#include "layout/tile_plan.hpp"

#include <numeric>

#include "layout/tile_layout.hpp"

namespace fundal {

// Fitted to random shapes on a Hopper GPU. Narrow words need larger tiles to make rows as long, and have no
// instructions to spare for the idle threads that line-aligned loads bring.
TileRules gpu_tile_rules(int word) {
  return {.most_tile_bytes = (word >= 8   ? 16
                              : word == 1 ? 28
                                          : 24) *
                             KiB,
          .most_buffer_bytes = 44 * KiB,
          .most_rows = 512,
          .sector = 32,
          .tile_cost = 1000,
          .src_row_cost = 48,
          .dst_row_cost = 32,
          .ragged_src_row_cost = 16,
          .ragged_dst_row_cost = 192,
          .halo_cost = 0.15,
          .gather_cost = 0.8,
          .column_cost = 6,
          .most_tiles_src_first = 16,
          .load_alignment = word >= 8 ? 128 : 32,
          .banked = true};
}

// The buffer and the next tile, on its way in, share the second-level cache.
TileRules cpu_tile_rules() {
  return {.most_tile_bytes = 192 * KiB,
          .most_buffer_bytes = 384 * KiB,
          .most_rows = 2048,
          .sector = 64,
          .tile_cost = 4000,
          .src_row_cost = 512,
          .dst_row_cost = 192,
          .ragged_src_row_cost = 64,
          .ragged_dst_row_cost = 512,
          .halo_cost = 1,
          .gather_cost = 0,
          .column_cost = 0,
          .most_tiles_src_first = 8,
          .load_alignment = kChunkBytes,
          .banked = false};
}

namespace {

// Shorter rows are better served by plain loops.
constexpr int64_t kShortestRowBytes = 32;

class TileSearch {
 public:
  TileSearch(const TileProblem& problem, const TileRules& rules) : problem_(problem), rules_(rules) {}

  // Tries a ladder of source row lengths, and gives the destination the rest of the tile.
  std::optional<TileShape> best(int64_t tile_bytes) {
    most_words_ = tile_bytes / problem_.word;
    std::optional<TileShape> best;
    PerAxis<int64_t> previous;
    for (int64_t octave = kShortestRowBytes; octave <= tile_bytes / 8; octave *= 2) {
      for (const int64_t row_bytes : {octave, octave * 3 / 2}) {
        const PerAxis<int64_t> size = tile_with_source_rows(row_bytes / problem_.word);
        if (size == previous) continue;
        previous = size;
        for (const bool halo : {false, true}) {
          const std::optional<TileShape> shape = shape_tile(problem_, rules_, size, halo);
          if (shape && (!best || shape->cost < best->cost)) best = shape;
        }
      }
    }
    return best;
  }

 private:
  [[nodiscard]] PerAxis<int64_t> tile_with_source_rows(int64_t row_words) const {
    PerAxis<int64_t> size(problem_.axes.size(), 1);
    grow_rows(size, Side::src, row_words);
    const bool dst_rows_whole = grow_rows(size, Side::dst, most_words_);
    const bool src_rows_whole = grow_rows(size, Side::src, most_words_);
    for (int k = 0; dst_rows_whole && src_rows_whole && k < size.size(); ++k) {
      if (!grow(size, k, most_words_, INT64_MAX)) break;
    }
    return size;
  }

  // True if the rows have become as long as the array allows.
  bool grow_rows(PerAxis<int64_t>& size, Side side, int64_t most_words) const {
    return std::ranges::all_of(problem_.row_axes(side), [&](int k) {
      return grow(size, k, most_words, kLongestRowBytes / problem_.axes[k].stride(side));
    });
  }

  // Lengthens the tile along an axis while it holds at most `most_words`. True if it has taken the whole axis.
  bool grow(PerAxis<int64_t>& size, int k, int64_t most_words, int64_t most_steps) const {
    // A row that grew too long would have to end before this axis, which is no loss only if it is long by then.
    for (const Side side : {Side::dst, Side::src}) {
      const int64_t stride = problem_.axes[k].stride(side);
      const bool in_rows = std::ranges::count(problem_.row_axes(side), k) > 0;
      if (in_rows && stride < 4 * kShortestRowBytes) most_steps = std::min(most_steps, kLongestRowBytes / stride);
    }
    const int64_t others = std::accumulate(size.begin(), size.end(), int64_t{1}, std::multiplies()) / size[k];
    size[k] = std::max(size[k], cut(k, std::max<int64_t>(std::min(most_words / others, most_steps), 1)));
    return size[k] == problem_.axes[k].extent;
  }

  // A size up to `most` that cuts the axis into even parts, on line or sector boundaries where the array has them.
  [[nodiscard]] int64_t cut(int k, int64_t most) const {
    const int64_t extent = problem_.axes[k].extent;
    if (extent <= most) return extent;
    int64_t grain = 1;
    for (int64_t boundary = 128; boundary >= rules_.sector && grain == 1; boundary /= 2) {
      const int64_t wanted = std::max(grain_for(Side::dst, k, boundary), grain_for(Side::src, k, boundary));
      if (most / wanted * wanted * 4 >= most * 3) grain = wanted;
    }
    return round_up(ceil_div(extent, ceil_div(extent, most / grain * grain)), grain);
  }

  // The steps along axis k between two boundaries, or 1 if cutting there would not align that side's rows.
  [[nodiscard]] int64_t grain_for(Side side, int k, int64_t boundary) const {
    const PerAxis<int>& row_axes = problem_.row_axes(side);
    const int* const position = std::ranges::find(row_axes, k);
    if (position == row_axes.end()) return 1;
    const int count = static_cast<int>(position - row_axes.begin()) + 1;
    if (problem_.row_start_bits(side, count) % boundary != 0) return 1;
    return boundary / std::gcd(boundary, problem_.axes[k].stride(side));
  }

  const TileProblem& problem_;
  const TileRules& rules_;
  int64_t most_words_ = 0;
};

}  // namespace

std::optional<TilePlan> plan_tiles(const StridedCopy& copy, const TileRules& rules) {
  const TileProblem problem(copy);
  if (std::min(problem.longest_row(Side::dst), problem.longest_row(Side::src)) < kShortestRowBytes) return std::nullopt;

  TileSearch search(problem, rules);
  for (int64_t bytes = rules.most_tile_bytes; bytes >= rules.most_tile_bytes / 8; bytes /= 2) {
    if (const std::optional<TileShape> shape = search.best(bytes)) return lay_out_tiles(problem, rules, *shape);
  }
  return std::nullopt;
}

}  // namespace fundal
