#include "transfer/plan_cache.hpp"

#include <string_view>

namespace fundal {
namespace {

// The largest boundary that a plan cares about.
constexpr int kLineBytes = 128;

}  // namespace

KernelPlan PlanCache::plan(const StridedCopy& copy, Side leading) {
  const Key key{copy.axes, copy.run, low_bits(copy.dst, kLineBytes), low_bits(copy.src, kLineBytes), leading};
  const std::scoped_lock lock(mutex_);
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
  // Planning takes microseconds, so it is not worth tracking which plans were used last.
  if (plans_.size() == kCapacity) plans_.erase(plans_.begin());
  return plans_.emplace(key, plan_kernel(copy, leading)).first->second;
}

std::size_t PlanCache::size() {
  const std::scoped_lock lock(mutex_);
  return plans_.size();
}

std::size_t PlanCache::Hash::operator()(const Key& key) const {
  const std::string_view axes(reinterpret_cast<const char*>(key.axes.begin()),
                              static_cast<std::size_t>(key.axes.size()) * sizeof(Axis));
  const int64_t rest = (key.run * kLineBytes + key.dst_alignment) ^ (int64_t{key.src_alignment} << 48);
  return std::hash<std::string_view>()(axes) ^ static_cast<std::size_t>(rest);
}

}  // namespace fundal
