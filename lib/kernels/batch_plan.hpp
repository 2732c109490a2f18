// Sorting a batch's copies into the jobs of the batch kernel.
#pragma once

#include <map>
#include <vector>

#include "kernels/batch_kernel.hpp"

namespace fundal {

struct BatchPlan {
  std::vector<BatchJob> jobs;
  std::vector<BatchCopy> copies;
  int blocks = 0;
};

class BatchPlanner {
 public:
  // `leading` is as for the run kernel. The copy has at most kMostBytesPerLaunch.
  void add(const StridedCopy& copy, Side leading);

  [[nodiscard]] BatchPlan plan() &&;

 private:
  struct Group {
    RunPlan runs;
    Side leading;
    std::vector<BatchCopy> copies;
  };

  static void add_jobs(BatchPlan& plan, Group& group);

  std::map<std::pair<int, Side>, std::map<StridedCopy, Group, ByShape>> groups_;  // also by word and leading side
};

}  // namespace fundal
