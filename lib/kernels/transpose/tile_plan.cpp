// Choosing the size of a tile. tile_shape.cpp prices each candidate, and tile_layout.cpp turns the best into a plan.
#include "kernels/transpose/tile_plan.hpp"

#include <bit>

#include "kernels/transpose/tile_layout.hpp"

namespace fundal {

// Fitted to thousands of random shapes on a Hopper GPU. Narrow words may need larger tiles to make rows as long, and
// have no instructions to spare for the idle threads that line-aligned loads bring. An array that stays mostly in the
// cache waits for instructions, not memory, and may need smaller tiles to keep the GPU busy.
TileRules gpu_tile_rules(const StridedCopy& copy, int warp_threads) {
  const int word = copy.stretched().word_size();
  const bool is_cached = copy.bytes() <= 32 * MiB;
  constexpr int64_t kMostBufferBytes = 47 * KiB;
  static_assert(kMostBufferBytes <= UINT16_MAX, "slots must fit a ColumnPair");
  std::vector<int64_t> sizes{16 * KiB};
  if (word < 8) sizes = {(word == 1 ? 28 : 24) * KiB, 16 * KiB};
  return {.tile_bytes = is_cached ? std::vector{24 * KiB, 16 * KiB, 8 * KiB} : sizes,
          .most_buffer_bytes = kMostBufferBytes,
          .most_rows = 512,
          .sector = copy.is_narrow(Side::dst) ? 2 * kGpuSectorBytes : kGpuSectorBytes,
          .tile_cost = is_cached ? 6000.0 : 400.0,
          .src_row_cost = 48,
          .dst_row_cost = 28,
          .ragged_src_row_cost = 19,
          .ragged_dst_row_cost = is_cached ? 60.0 : 230.0,
          .margin_cost = 0.5,
          .read_cost = 1.1,
          .column_cost = 4,
          .latency_cost = is_cached ? 300.0 : 0.0,
          .most_tiles_src_first = 16,
          .load_alignment = word >= 8 ? kGpuLineBytes : kGpuSectorBytes,
          .warp_threads = warp_threads,
          .banked = true};
}

// Long rows matter more than keeping the buffer and the next tile, on its way in, within the second-level cache.
TileRules cpu_tile_rules() {
  return {.tile_bytes = {384 * KiB},
          .most_buffer_bytes = 768 * KiB,
          .most_rows = 2048,
          .sector = kCpuLineBytes,
          .tile_cost = 4000,
          .src_row_cost = 512,
          .dst_row_cost = 192,
          .ragged_src_row_cost = 64,
          .ragged_dst_row_cost = 512,
          .margin_cost = 1,
          .read_cost = 0,
          .column_cost = 0,
          .latency_cost = 0,
          .most_tiles_src_first = 8,
          .load_alignment = kChunkBytes,
          .warp_threads = 1,
          .banked = false};
}

namespace {

// Shorter rows are better served by plain loops.
constexpr int64_t kShortestRowBytes = 32;

// A source row leaves room for at least this many in the tile, or the destination's rows would be too short.
constexpr int64_t kFewestSourceRows = 8;

// Where no tile of the rules' sizes keeps to the limits, smaller ones are tried, down to this part of the last.
constexpr int64_t kSmallestTilePart = 8;

class TileSearch {
 public:
  TileSearch(const TileProblem& problem, const TileRules& rules) : problem_(problem), rules_(rules) {}

  // Tries a ladder of source row lengths, and gives the destination the rest of the tile.
  void try_tiles_of(int64_t tile_bytes, std::vector<TileShape>& found) {
    most_words_ = tile_bytes / problem_.word;
    const int64_t most_row_bytes = std::min(tile_bytes / kFewestSourceRows, 2 * problem_.src_rows.longest_bytes);
    PerAxis<int64_t> previous;
    for (int64_t octave = kShortestRowBytes; octave <= most_row_bytes; octave *= 2) {
      for (const int64_t row_bytes : {octave, octave * 3 / 2}) {
        const PerAxis<int64_t> size = tile_with_source_rows(row_bytes / problem_.word);
        if (size == std::exchange(previous, size)) continue;
        for (const bool margin : {false, true}) {
          if (const std::optional<TileShape> shape = shape_tile(problem_, rules_, size, margin))
            found.push_back(*shape);
        }
      }
    }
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
    return std::ranges::all_of(problem_.rows(side).order, [&](int k) {
      return grow(size, k, most_words, kLongestRowBytes / problem_.axes[k].step(side));
    });
  }

  // Lengthens the tile along an axis while it holds at most `most_words`. True if it has taken the whole axis.
  bool grow(PerAxis<int64_t>& size, int k, int64_t most_words, int64_t most_steps) const {
    if (size[k] == problem_.axes[k].extent) return true;
    // A row that grew too long would have to end before this axis, which is no loss only if it is long by then.
    for (const Side side : {Side::dst, Side::src}) {
      const int64_t stride = problem_.axes[k].step(side);
      if (problem_.rows(side).contains(k) && stride < 4 * kShortestRowBytes)
        most_steps = std::min(most_steps, kLongestRowBytes / stride);
    }
    int64_t others = 1;
    for (int other = 0; other < size.size(); ++other) others *= other == k ? 1 : size[other];
    size[k] = std::max(size[k], cut(k, std::max<int64_t>(std::min(most_words / others, most_steps), 1)));
    return size[k] == problem_.axes[k].extent;
  }

  // A size up to `most` that cuts the axis into even parts, on line or sector boundaries where the array has them.
  [[nodiscard]] int64_t cut(int k, int64_t most) const {
    const int64_t extent = problem_.axes[k].extent;
    if (extent <= most) return extent;
    int64_t grain = 1;
    for (int64_t boundary = kGpuLineBytes; boundary >= rules_.sector && grain == 1; boundary /= 2) {
      const int64_t wanted = std::max(grain_for(Side::dst, k, boundary), grain_for(Side::src, k, boundary));
      const bool keeps_three_quarters = most / wanted * wanted * 4 >= most * 3;
      if (keeps_three_quarters) grain = wanted;
    }
    return round_up(ceil_div(extent, ceil_div(extent, most / grain * grain)), grain);
  }

  // The steps along axis k between two boundaries, or 1 if cutting there would not align that side's rows.
  [[nodiscard]] int64_t grain_for(Side side, int k, int64_t boundary) const {
    const RowAxes& rows = problem_.rows(side);
    if (!rows.contains(k) || (rows.start_bits[rows.position[k]] & (boundary - 1)) != 0) return 1;
    return boundary >> std::countr_zero(static_cast<std::uint64_t>(boundary | problem_.axes[k].step(side)));
  }

  const TileProblem& problem_;
  const TileRules& rules_;
  int64_t most_words_ = 0;
};

}  // namespace

std::vector<TileShape> candidate_tiles(const TileProblem& problem, const TileRules& rules) {
  std::vector<TileShape> found;
  if (std::min(problem.dst_rows.longest_bytes, problem.src_rows.longest_bytes) < kShortestRowBytes) return found;
  TileSearch search(problem, rules);
  for (const int64_t bytes : rules.tile_bytes) search.try_tiles_of(bytes, found);
  for (int64_t part = 2; found.empty() && part <= kSmallestTilePart; part *= 2) {
    search.try_tiles_of(rules.tile_bytes.back() / part, found);
  }
  return found;
}

std::optional<TilePlan> plan_tiles(const StridedCopy& copy, const TileRules& rules) {
  const TileProblem problem(copy);
  const std::vector<TileShape> tiles = candidate_tiles(problem, rules);
  if (tiles.empty()) return std::nullopt;
  return lay_out_tiles(problem, rules, *std::ranges::min_element(tiles, {}, &TileShape::cost));
}

}  // namespace fundal
