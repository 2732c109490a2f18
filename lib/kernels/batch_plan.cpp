#include "kernels/batch_plan.hpp"

namespace fundal {
namespace {

constexpr int64_t kMostThreadsPerJob = int64_t{1} << 30;

int64_t threads_for(const RunPlan& runs) {
  const int64_t threads = ceil_div(runs.words, kRunWordsPerThread);
  // Whole warps keep a large copy's accesses aligned, on any GPU.
  constexpr int kWidestWarp = 64;
  return threads >= 16 * kWidestWarp ? round_up(threads, kWidestWarp) : threads;
}

}  // namespace

void BatchPlanner::add(const StridedCopy& copy, Side leading) {
  auto& by_shape = groups_[{copy.stretched().word_size(), leading}];
  auto group = by_shape.find(copy);
  if (group == by_shape.end()) group = by_shape.emplace(copy, Group{plan_runs(copy, leading), leading, {}}).first;
  group->second.copies.push_back({copy.dst, copy.src});
}

BatchPlan BatchPlanner::plan() && {
  BatchPlan plan;
  for (auto& [kind, by_shape] : groups_) {
    for (auto& [shape, group] : by_shape) add_jobs(plan, group);
  }
  return plan;
}

void BatchPlanner::add_jobs(BatchPlan& plan, Group& group) {
  const auto address = [&](const BatchCopy& copy) {
    return address_of(group.leading == Side::dst ? copy.dst : copy.src);
  };
  std::ranges::sort(group.copies, {}, address);
  std::size_t close_neighbours = 0;
  for (std::size_t k = 1; k < group.copies.size(); ++k) {
    if (address(group.copies[k]) - address(group.copies[k - 1]) < kGpuSectorBytes) ++close_neighbours;
  }
  const bool is_interleaved = 2 * close_neighbours > group.copies.size();

  const int64_t threads = threads_for(group.runs);
  for (int64_t done = 0; done < std::ssize(group.copies);) {
    const int64_t count = std::min(std::ssize(group.copies) - done, kMostThreadsPerJob / threads);
    plan.jobs.push_back({plan.blocks, group.runs.form, std::ssize(plan.copies) + done, Divisor(count), Divisor(threads),
                         is_interleaved, group.runs.walk});
    plan.blocks = narrow<int>(plan.blocks + ceil_div(count * threads, kBlockThreads));
    done += count;
  }
  plan.copies.insert(plan.copies.end(), group.copies.begin(), group.copies.end());
}

}  // namespace fundal
