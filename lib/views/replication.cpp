#include "views/replication.hpp"

namespace fundal {
namespace {

// The seed grows sixteenfold at a time, which aligns it, until it is long enough to copy at full speed from the cache.
constexpr int64_t kGrowth = 16;
constexpr int64_t kLongSeedBytes = 16 * KiB;

}  // namespace

std::vector<StridedCopy> replication_steps(const StridedCopy& target, int64_t filled) {
  std::vector<StridedCopy> steps;
  const auto add = [&](int64_t offset, int64_t run, const Axes& axes) {
    steps.push_back({target.dst + offset, target.dst, run, axes});
    steps.back().simplify();
  };

  for (int64_t seed = filled; filled < target.run;) {
    const int64_t room = (target.run - filled) / seed;
    const bool growing = seed < kLongSeedBytes || seed % kGrowth != 0;
    const int64_t repeats = growing ? std::min(room, kGrowth - 1) : room;
    if (repeats == 0) {
      add(filled, target.run - filled, {});
      break;
    }
    add(filled, seed, Axes(1, {repeats, seed, 0}));
    filled += repeats * seed;
    seed = filled;
  }

  Axes done;
  for (const Axis& axis : target.axes) {
    Axes rest = done;
    rest.push_back({axis.extent - 1, axis.dst_stride, 0});
    add(axis.dst_stride, target.run, rest);
    done.push_back({axis.extent, axis.dst_stride, 0});
  }
  return steps;
}

}  // namespace fundal
