// The move kernel: many moves in one launch. Those of one shape are a job, which has one walk and a list of offsets.
// Each block looks up which job it is part of. Offsets count from bases that come with the launch, so the same tables
// serve other arrays and buffers.
#pragma once

#include "kernels/run_kernel.hpp"
#include "kernels/worked_move.hpp"

namespace fundal {

constexpr int kMostBases = 32;

struct alignas(kChunkBytes) CopyOffsets {
  int64_t dst;
  int64_t src;
};

constexpr int kNoFollower = -1;

struct WorkedMove {
  int64_t dst;
  int64_t src;
  int64_t term;
  GroupLists lists;
  // A move onto the same words, which the same threads then do. So sums at one place keep their order in one launch.
  int follower = kNoFollower;
  int follower_job = 0;
};

struct MoveJob {
  int first_block;  // the launch's blocks from here on are this job's
  int form;         // of a copy, or after those of a worked move
  int64_t first_move;
  Divisor moves;
  Divisor threads_per_move;
  // The moves' words alternate in memory, as where a block's number is its array's first index. Neighbouring threads
  // then take the same word of neighbouring moves.
  bool is_interleaved;
  std::uint8_t dst_base;
  std::uint8_t src_base;
  std::uint8_t term_base;
  Walk walk;
  Working working;
};

struct MoveKernel {
  const MoveJob* jobs;  // these three are in memory that the GPU can reach
  const CopyOffsets* copies;
  const WorkedMove* worked_moves;  // null if there are none
  int first_job;                   // those before it are only followers'
  int job_count;
  int block_count;
  int64_t bases[kMostBases];  // addresses, or for a uniform term the bits of a real64

  // Plain copies are spared the registers of the others.
  static constexpr int kForms = 2;
  [[nodiscard]] int form() const { return worked_moves != nullptr ? 1 : 0; }
  [[nodiscard]] int blocks() const { return block_count; }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    const MoveJob& job = job_of_block(block.reach(jobs) + first_job, number);
    const int first = (number - job.first_block) * kBlockThreads;
    const int busy = job.moves.value() * job.threads_per_move.value() - first;
    const auto step = [&](int thread) {
      if (thread >= busy) return;
      int slower = first + thread;
      const int faster = (job.is_interleaved ? job.moves : job.threads_per_move).take_digit(slower);
      const int64_t move = job.first_move + (job.is_interleaved ? faster : slower);
      const int thread_of_move = job.is_interleaved ? slower : faster;
      if (kForm == 0 || job.form < kCopyForms) {
        copy(block, job, block.reach(copies)[move], thread_of_move);
      } else {
        work_with_followers(block, &job, move, thread_of_move);
      }
    };
    block.each_thread(step, busy);
  }

 private:
  FUNDAL_DEVICE const MoveJob& job_of_block(const MoveJob* list, int block) const {
    int low = 0;
    for (int count = job_count; count > 1;) {
      const int half = count / 2;
      if (list[low + half].first_block <= block) low += half;
      count -= half;
    }
    return list[low];
  }

  template <class Block>
  FUNDAL_DEVICE std::byte* address(const Block& block, int base, int64_t offset) const {
    return block.reach(reinterpret_cast<std::byte*>(bases[base] + offset));  // NOLINT(performance-no-int-to-ptr)
  }

  template <int kForm = 0, class Block>
  FUNDAL_DEVICE void copy(const Block& block, const MoveJob& job, CopyOffsets offsets, int thread) const {
    if (job.form == kForm) {
      using Form = CopyFormAt<kForm>;
      copy_words<Form>(block, job.walk, Form::planned_dst(address(block, job.dst_base, offsets.dst)),
                       Form::planned_src(address(block, job.src_base, offsets.src)), thread,
                       job.threads_per_move.value());
    } else if constexpr (kForm + 1 < kCopyForms) {
      copy<kForm + 1>(block, job, offsets, thread);
    }
  }

  template <class Block>
  FUNDAL_DEVICE void work_with_followers(const Block& block, const MoveJob* job, int64_t number, int thread) const {
    const int threads = job->threads_per_move.value();
    const auto reach = [&](const std::byte* list) { return list == nullptr ? list : block.reach(list); };
    while (true) {
      const WorkedMove& move = block.reach(worked_moves)[number];
      const GroupLists& lists = move.lists;
      const WorkedOperands operands{address(block, job->dst_base, move.dst),
                                    address(block, job->src_base, move.src),
                                    job->working.term_is_array ? address(block, job->term_base, move.term) : nullptr,
                                    reinterpreted<double>(bases[job->term_base]),
                                    {reach(lists.targets), reach(lists.starts), reach(lists.sources), lists.are_wide}};
      work(*job, operands, thread, threads);
      if (move.follower == kNoFollower) return;
      number = move.follower;
      job = block.reach(jobs) + move.follower_job;
    }
  }

  template <int kForm = 0>
  FUNDAL_DEVICE static void work(const MoveJob& job, const WorkedOperands& operands, int thread, int threads) {
    if (job.form == kCopyForms + kForm) {
      const WordWork<kForm> words(job.walk, job.working, operands);
#ifdef FUNDAL_FOR_CPU
      if (job.working.by_rows) return words.do_rows(thread);
#endif
      words.do_at_once(thread, threads);
    } else if constexpr (kForm + 1 < kWorkedForms) {
      work<kForm + 1>(job, operands, thread, threads);
    }
  }
};

}  // namespace fundal
