#include "transfer/planner.hpp"

namespace fundal {
namespace {

// Below these, and on one thread, the vendor's own staging is as fast as ours.
constexpr int64_t kLeastStagedUpload = 4 * MiB;
constexpr int64_t kLeastStagedDownload = 2 * MiB;

// Where the run kernel's words are wide and its runs cover whole sectors, the tile kernel has nothing to add.
bool suits_run_kernel(const StridedCopy& copy) {
  const int word = copy.word_size();
  return (word == 16 && copy.run >= 128) || (word == 8 && copy.run >= 512);
}

}  // namespace

Route choose_route(const StridedCopy& copy, Endpoints ends, Circumstances circumstances) {
  if (!circumstances.has_own_memory) return Route::engine;
  const bool pageable = ends.any_in(Space::pageable);
  if (!ends.any_on_gpu()) return circumstances.on_stream && !pageable ? Route::engine : Route::cpu;
  if (!pageable) return ends.on_two_devices() && !circumstances.peer_access ? Route::staged : Route::engine;

  const bool vendor_can = copy.is_flat() && !ends.dst.partly_pinned && !ends.src.partly_pinned;
  const bool worth_staging =
      circumstances.threads > 1 && copy.run >= (ends.dst.place.on_gpu() ? kLeastStagedUpload : kLeastStagedDownload);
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
