#include "kernels/reduce/reduce_plan.hpp"

#include <bit>

namespace fundal {
namespace {

// Threads that read neighbouring elements take whole lines if there are this many.
constexpr int kNeighbours = 16;

// A longer loop is worth sharing, and a shorter one is not worth the launches that add up the shares.
constexpr int kMostColumnsPerThread = 64;
constexpr int kFewColumnsPerThread = 8;

// The slowest axis whose slices are nearly full, or else the longest.
int axis_to_cut(const Walk& walk, int slices) {
  int longest = 0;
  for (int k = walk.rank - 1; k >= 0; --k) {
    const int extent = walk.axes[k].extent.value();
    if (extent >= 16 * slices || extent % slices == 0) return k;
    if (extent > walk.axes[longest].extent.value()) longest = k;
  }
  return longest;
}

Columns plan_columns(const StridedCopy& section, int number_bytes, int slices) {
  Columns columns{};
  columns.walk = plan_walk(section, number_bytes, Side::dst);
  columns.cut_axis = axis_to_cut(columns.walk, slices);
  WalkAxis& cut = columns.walk.axes[columns.cut_axis];
  columns.cut_extent = cut.extent.value();
  columns.slice_extent = narrow<int>(ceil_div(columns.cut_extent, slices));
  // Slices that begin on a line are read in whole lines.
  if (columns.slice_extent > 64 * kGpuLineBytes) {
    columns.slice_extent = narrow<int>(round_up(columns.slice_extent, kGpuLineBytes));
  }
  cut.extent = Divisor(columns.slice_extent);
  columns.dst_slice_stride = cut.dst_stride * columns.slice_extent;
  columns.src_slice_stride = cut.src_stride * columns.slice_extent;
  columns.count = narrow<int>(section.bytes() / number_bytes / columns.cut_extent * columns.slice_extent);
  return columns;
}

// An axis that stands still is the slowest.
int64_t step_of(int64_t stride) { return stride == 0 ? INT64_MAX : std::abs(stride); }

// How many sections have an element between two neighbours in one section.
int interleaved_sections(const ReducePlan& plan) {
  const int64_t step_in_section = step_of(plan.columns.walk.axes[0].dst_stride);
  int count = 1;
  for (int k = 0; k < plan.kept_rank; ++k) {
    if (step_of(plan.kept[k].stride.values) < step_in_section) count *= plan.kept[k].extent.value();
  }
  return count;
}

// As few as read whole lines and fill the GPU, since a team's threads must then add up their sums.
int threads_of_team(const ReducePlan& plan, int interleaved, Processor processor) {
  const int columns = plan.columns.count;
  const int64_t wanted = std::max({ceil_div(kNeighbours, interleaved), ceil_div(columns, kMostColumnsPerThread),
                                   int64_t{processor.blocks} * kBlockThreads / plan.sections});
  const int most = std::min({columns, processor.threads, kBlockThreads / std::min(interleaved, 2 * kNeighbours)});
  return std::min(most, narrow<int>(std::bit_ceil(static_cast<std::uint64_t>(wanted))));
}

}  // namespace

ReducePlan plan_reduction(const StridedCopy& section, std::span<const KeptAxis> kept, int number_bytes, int slices,
                          Processor processor) {
  ReducePlan plan{};
  plan.columns = plan_columns(section, number_bytes, slices);
  plan.kept_rank = narrow<int>(std::ssize(kept));
  std::ranges::partial_sort_copy(kept, plan.kept, [](const KeptAxis& a, const KeptAxis& b) {
    return step_of(a.stride.values) < step_of(b.stride.values);
  });
  plan.sections = 1;
  for (const KeptAxis& axis : kept) plan.sections *= axis.extent.value();

  const int interleaved = interleaved_sections(plan);
  const int threads = threads_of_team(plan, interleaved, processor);
  int teams = std::min(kBlockThreads / threads, plan.sections);
  if (processor.threads == 1) {
    // Cores share blocks and not teams, so a block takes few more sections than have a line in common.
    teams = std::min(teams, std::max(plan.sections / processor.blocks, std::min(interleaved, kNeighbours)));
  }
  plan.teams = Divisor(teams);
  plan.team_threads = Divisor(threads);
  plan.teams_alternate = interleaved > 1;
  plan.bundles = Divisor(ceil_div(plan.sections, teams));

  const int least_share = processor.threads == 1 ? kBlockThreads
                          : plan.sections == 1   ? threads
                                                 : threads * kFewColumnsPerThread;
  const int most_shares = std::max(1, processor.blocks / plan.bundles.value());
  plan.columns_per_share = narrow<int>(round_up(ceil_div(plan.columns.count, most_shares), least_share));
  plan.shares = narrow<int>(ceil_div(plan.columns.count, plan.columns_per_share));
  return plan;
}

}  // namespace fundal
