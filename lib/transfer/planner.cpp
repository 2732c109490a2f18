#include "transfer/planner.hpp"

namespace fundal {
namespace {

// Below these, the vendor's own staging is as fast as ours. On one thread, its downloads always are.
constexpr int64_t kLeastStagedUpload = 4 * MiB;
constexpr int64_t kLeastStagedDownload = 2 * MiB;

// With its source, a larger copy does not stay in the GPU's cache.
constexpr int64_t kMostCachedBytes = 24 * MiB;

// The run kernel's warps then share sectors, and the cache reads each of those from memory before writing it.
bool writes_ragged_rows_to_memory(const StridedCopy& copy) {
  const bool has_gaps = !copy.axes.empty() && copy.axes[0].dst_stride != copy.run;
  return has_gaps && copy.run_alignment(Side::dst, kGpuSectorBytes) < kGpuSectorBytes &&
         copy.bytes() > kMostCachedBytes;
}

// Where the run kernel's words are wide and its runs cover whole sectors, the tile kernel has nothing to add.
bool suits_run_kernel(const StridedCopy& copy) {
  const int word = copy.word_size();
  const bool has_long_runs = (word == 16 && copy.run >= 128) || (word == 8 && copy.run >= 512);
  return has_long_runs && !writes_ragged_rows_to_memory(copy);
}

}  // namespace

Route choose_route(const StridedCopy& copy, Endpoints ends, Circumstances circumstances) {
  if (!circumstances.has_own_memory) return Route::engine;
  const bool pageable = ends.any_in(Space::pageable);
  if (!ends.any_on_gpu()) return circumstances.on_stream && !pageable ? Route::engine : Route::cpu;
  if (!pageable) return ends.on_two_devices() && !circumstances.peer_access ? Route::staged : Route::engine;

  const bool vendor_can = copy.is_flat() && !ends.dst.partly_pinned && !ends.src.partly_pinned;
  const bool worth_staging = ends.dst.place.on_gpu() ? copy.run >= kLeastStagedUpload
                                                     : copy.run >= kLeastStagedDownload && circumstances.threads > 1;
  return vendor_can && !worth_staging ? Route::vendor_staged : Route::staged;
}

bool can_serve(Queue stream, Endpoints ends) {
  const auto holds = [&](Endpoint end) {
    return end.place.space == Space::device && end.place.device == stream.device;
  };
  return !ends.any_in(Space::device) || holds(ends.dst) || holds(ends.src);
}

std::optional<int> natural_device(Endpoints ends) {
  for (const Space space : {Space::device, Space::managed}) {
    if (ends.dst.place.space == space) return ends.dst.place.device;
    if (ends.src.place.space == space) return ends.src.place.device;
  }
  return std::nullopt;
}

KernelPlan plan_kernel(const StridedCopy& copy, Side leading, int warp_threads) {
  if (!suits_run_kernel(copy.stretched())) {
    const TileRules rules = gpu_tile_rules(copy, warp_threads);
    if (const std::optional<TilePlan> tiles = plan_tiles(copy, rules)) return *tiles;
  }
  return plan_runs(copy, leading);
}

}  // namespace fundal
