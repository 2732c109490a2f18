// The batch kernel: many copies in one launch. Those of one shape are a job, which has one walk and a list of
// addresses. Each block looks up which job it is part of.
#pragma once

#include "kernels/run_kernel.hpp"

namespace fundal {

struct alignas(kChunkBytes) BatchCopy {
  std::byte* dst;
  const std::byte* src;
};

struct BatchJob {
  int first_block;  // the launch's blocks from here on are this job's
  int form;
  int64_t first_copy;
  Divisor copies;
  Divisor threads_per_copy;
  // The copies' words alternate in memory, as where a block's number is its array's first index. Neighbouring threads
  // then take the same word of neighbouring copies.
  bool is_interleaved;
  Walk walk;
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
FUNDAL_DEVICE void copy_in_its_form(const Block& block, const BatchJob& job, BatchCopy copy, int first_word) {
  if (job.form == kForm) {
    using Form = CopyFormAt<kForm>;
    copy_words<Form>(block, job.walk, Form::planned_dst(block.reach(copy.dst)),
                     Form::planned_src(block.reach(copy.src)), first_word, job.threads_per_copy.value());
  } else if constexpr (kForm + 1 < kCopyForms) {
    copy_in_its_form<kForm + 1>(block, job, copy, first_word);
  }
}

struct BatchKernel {
  const BatchJob* jobs;  // these two are in memory that the GPU can reach
  const BatchCopy* copies;
  int job_count;
  int block_count;

  static constexpr int kForms = 1;
  [[nodiscard]] static int form() { return 0; }
  [[nodiscard]] int blocks() const { return block_count; }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    const BatchJob& job = job_of_block(block.reach(jobs), job_count, number);
    const BatchCopy* const list = block.reach(copies) + job.first_copy;
    const int first = (number - job.first_block) * kBlockThreads;
    const int busy = job.copies.value() * job.threads_per_copy.value() - first;
    block.each_thread(
        [&](int thread) {
          if (thread >= busy) return;
          int slower = first + thread;
          const int faster = (job.is_interleaved ? job.copies : job.threads_per_copy).take_digit(slower);
          copy_in_its_form(block, job, list[job.is_interleaved ? faster : slower],
                           job.is_interleaved ? slower : faster);
        },
        busy);
  }
};

}  // namespace fundal
