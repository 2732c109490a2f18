// The batch kernel: many run kernels in one launch. Each block looks up which copy it is part of.
#pragma once

#include "kernels/run_kernel.hpp"

namespace fundal {

// The launch's blocks from `first_block` on are this copy's.
struct BatchJob {
  int first_block;
  RunKernel copy;
};

FUNDAL_DEVICE const BatchJob& job_of_block(const BatchJob* jobs, int count, int block) {
  int low = 0;
  while (count > 1) {
    const int half = count / 2;
    if (jobs[low + half].first_block <= block) low += half;
    count -= half;
  }
  return jobs[low];
}

template <int kForm = 0, class Block>
FUNDAL_DEVICE void run_in_its_form(const RunKernel& copy, const Block& block, int number) {
  if (copy.plan.form == kForm) {
    copy.run<kForm>(block, number);
  } else if constexpr (kForm + 1 < RunKernel::kForms) {
    run_in_its_form<kForm + 1>(copy, block, number);
  }
}

struct BatchKernel {
  const BatchJob* jobs;  // in memory that the GPU can reach
  int job_count;
  int block_count;

  static constexpr int kForms = 1;
  [[nodiscard]] static int form() { return 0; }
  [[nodiscard]] int blocks() const { return block_count; }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    const BatchJob& job = job_of_block(block.reach(jobs), job_count, number);
    run_in_its_form(job.copy, block, number - job.first_block);
  }
};

}  // namespace fundal
