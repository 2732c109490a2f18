// The search kernel: where an extreme or a value that is not finite lies. Each block reports its best.
#pragma once

#include "kernels/reduce/keys.hpp"
#include "kernels/reduce/reduce_plan.hpp"

namespace fundal {

struct alignas(16) Finding {
  static constexpr int64_t kNowhere = std::numeric_limits<int64_t>::max();

  int64_t key;
  int64_t offset;  // on the side that numbers the elements

  FUNDAL_DEVICE static Finding nothing() { return {std::numeric_limits<int64_t>::min(), kNowhere}; }

  FUNDAL_DEVICE void take_in(Finding other) {
    if (other.key > key || (other.key == key && other.offset < offset)) *this = other;
  }
};

struct SearchKernel {
  ReducePlan plan;  // of one section
  Number number_type;
  Goal goal;
  const std::byte* array;
  int64_t first_offset;
  Finding* findings;  // one for each block

  static constexpr int kForms = kNumberForms;
  [[nodiscard]] int form() const { return static_cast<int>(number_type); }
  [[nodiscard]] int blocks() const { return plan.blocks(); }
  [[nodiscard]] static int shared_bytes() { return kBlockThreads * sizeof(Finding); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    constexpr int kCollectors = 16;
    const int threads = plan.team_threads.value();
    const std::byte* const values = block.reach(array);
    auto* const found = reinterpret_cast<Finding*>(block.shared());
    const auto collect = [&](int first, int end, int step) {
      Finding best = found[first];
      for (int other = first + step; other < end; other += step) best.take_in(found[other]);
      return best;
    };

    block.each_thread(
        [&](int thread) {
          if (thread < threads) found[thread] = search<NumberOfForm<kForm>>(values, number, thread);
        },
        threads);
    block.barrier();
    const int collectors = smaller(kCollectors, threads);
    block.each_thread(
        [&](int thread) {
          if (thread < collectors) found[thread] = collect(thread, threads, collectors);
        },
        collectors);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread == 0) block.reach(findings)[number] = collect(0, collectors, 1);
        },
        1);
  }

 private:
  template <class Value>
  FUNDAL_DEVICE Finding search(const std::byte* values, int block, int thread) const {
    using Key = KeyOf<Value>;
    constexpr int kSlices = slices_for(sizeof(Value));
    const Keys<Value> key_of(goal, true);
    Finding best = Finding::nothing();

    const int begin = block * plan.columns_per_share;
    const int end = smaller(begin + plan.columns_per_share, plan.columns.count);
    plan.columns.for_each<kSlices>({}, begin + thread, end, plan.team_threads.value(), [&](Column column, int count) {
      Value loaded[std::size_t{kSlices}] = {};
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        if (w < count) loaded[w] = load<Value>(values + column.dst + w * plan.columns.dst_slice_stride);
      }

      Key keys[std::size_t{kSlices}];
      Key top = Keys<Value>::kLowest;
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        keys[w] = w < count ? key_of(loaded[w]) : Keys<Value>::kLowest;
        top = keys[w] > top ? keys[w] : top;
      }
      if (top < best.key || (goal == Goal::nonfinite && top != Keys<Value>::kHighest)) return;
      // Few columns get this far, so only they pay for a position.
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        const int64_t offset = first_offset + column.src + w * plan.columns.src_slice_stride;
        if (w < count && keys[w] == top) best.take_in({top, offset});
      }
    });
    return best;
  }
};

}  // namespace fundal
