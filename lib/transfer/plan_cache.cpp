#include "transfer/plan_cache.hpp"

namespace fundal {

KernelPlan PlanCache::plan(const StridedCopy& copy, Side leading, int warp_threads) {
  // A line is the largest boundary that a plan cares about.
  const Key key{
      copy.axes, copy.run,    copy.conversion, low_bits(copy.dst, kGpuLineBytes), low_bits(copy.src, kGpuLineBytes),
      leading,   warp_threads};
  const std::uint64_t hash = hash_of(key);
  const std::scoped_lock lock(mutex_);
  for (std::size_t k = 0; k < std::min(plans_made_, kCapacity); ++k) {
    if (hashes_[k] == hash && entries_[k].key == key) return entries_[k].plan;
  }
  // The oldest goes. Planning takes microseconds, so it is not worth tracking which plans were used last.
  const std::size_t oldest = plans_made_ % kCapacity;
  entries_[oldest] = {key, plan_kernel(copy, leading, warp_threads)};
  hashes_[oldest] = hash;
  ++plans_made_;
  return entries_[oldest].plan;
}

std::size_t PlanCache::plans_made() {
  const std::scoped_lock lock(mutex_);
  return plans_made_;
}

std::uint64_t PlanCache::hash_of(const Key& key) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  std::uint64_t hash = 0;
  const auto mix = [&](auto... numbers) {
    ((hash = hash * kOddMultiplier + static_cast<std::uint64_t>(numbers)), ...);
  };
  mix(key.run, key.dst_alignment, key.src_alignment);
  for (const Axis& axis : key.axes) mix(axis.extent, axis.dst_stride, axis.src_stride);
  return hash;
}

}  // namespace fundal
