// The key kernel: extremes, their positions, and sums of integers.
//
// Each value becomes an integer key, such that the wanted value has the largest. Integers have one order and no NaN, so
// the result does not depend on the order of the comparisons.
#pragma once

#include <limits>
#include <type_traits>

#include "kernels/reduce/reduce_plan.hpp"

namespace fundal {

enum class Goal { largest, smallest, largest_magnitude, nonfinite, total };

template <class Value>
using KeyOf = std::conditional_t<sizeof(Value) == 8, int64_t, std::int32_t>;

template <class Value>
class Keys {
 public:
  using Key = KeyOf<Value>;
  static constexpr Key kLowest = std::numeric_limits<Key>::min();
  static constexpr Key kHighest = std::numeric_limits<Key>::max();  // among reals, only what beats every number

  FUNDAL_DEVICE Keys(Goal goal, bool zeros_are_equal)
      : flip_(goal == Goal::smallest ? -1 : 0),
        keep_sign_(goal == Goal::largest_magnitude ? 0 : -1),
        last_ordinary_(goal == Goal::nonfinite ? kInfinity - 1 : kInfinity),
        close_gap_(zeros_are_equal ? 1 : 0) {}

  FUNDAL_DEVICE Key operator()(Value value) const {
    if constexpr (std::is_integral_v<Value>) {
      const Key magnitude = value == std::numeric_limits<Value>::min() ? std::numeric_limits<Value>::max()
                            : value < 0                                ? -Key{value}
                                                                       : Key{value};
      return (keep_sign_ != 0 ? Key{value} : magnitude) ^ flip_;
    } else {
      // The bits of a real's magnitude ascend with it. Inverting those of negative ones puts -0 just below +0.
      const auto bits = reinterpreted<Key>(value);
      const Key magnitude = bits & kHighest;
      const Key negative = bits < 0 ? keep_sign_ : 0;
      return magnitude > last_ordinary_ ? kHighest : ((magnitude ^ negative) + (negative & close_gap_)) ^ flip_;
    }
  }

  // The inverse, for keys that were made with unequal zeros. One below all of the type's stands for no elements.
  [[nodiscard]] Value value_of(int64_t key) const {
    using Limits = std::numeric_limits<Value>;
    const Keys signed_keys(flip_ != 0 ? Goal::smallest : Goal::largest, false);
    const Value of_none = flip_ != 0 ? Limits::max() : Limits::lowest();
    if constexpr (std::is_integral_v<Value>) {
      return key < signed_keys(of_none) ? of_none : static_cast<Value>(key ^ flip_);
    } else {
      if (key <= kLowest) return of_none;
      if (key == kHighest) return Limits::quiet_NaN();
      const Key ordered = static_cast<Key>(key) ^ flip_;
      return reinterpreted<Value>(ordered < 0 ? ~ordered | kLowest : ordered);
    }
  }

 private:
  static constexpr auto kInfinity = static_cast<Key>(sizeof(Key) == 8 ? 0x7FF0'0000'0000'0000 : 0x7F80'0000);

  Key flip_;
  Key keep_sign_;
  Key last_ordinary_;
  Key close_gap_;
};

// The best so far. For Goal::total, `key` is the sum.
struct alignas(16) Finding {
  static constexpr int64_t kNowhere = std::numeric_limits<int64_t>::max();

  int64_t key;
  int64_t offset;  // on the side that numbers the elements

  FUNDAL_DEVICE static Finding nothing(Goal goal) {
    return {goal == Goal::total ? 0 : std::numeric_limits<int64_t>::min(), kNowhere};
  }

  FUNDAL_DEVICE void take_in(Goal goal, Finding other) {
    if (goal == Goal::total) {
      key = static_cast<int64_t>(static_cast<std::uint64_t>(key) + static_cast<std::uint64_t>(other.key));
    } else if (other.key > key || (other.key == key && other.offset < offset)) {
      *this = other;
    }
  }
};

struct KeyKernel {
  ReducePlan plan;
  Number number_type;
  Goal goal;
  bool wants_position;
  const std::byte* array;
  int64_t first_offset;
  Finding* findings;  // one for each block

  static constexpr int kForms = kNumberForms;
  [[nodiscard]] int form() const { return static_cast<int>(number_type); }
  [[nodiscard]] int blocks() const { return plan.blocks; }
  [[nodiscard]] static int shared_bytes() { return kBlockThreads * sizeof(Finding); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    constexpr int kTeams = 16;
    const std::byte* const values = block.reach(array);
    auto* const found = reinterpret_cast<Finding*>(block.shared());
    const auto collect = [&](int first, int end, int step) {
      Finding best = found[first];
      for (int other = first + step; other < end; other += step) best.take_in(goal, found[other]);
      return best;
    };

    block.each_thread(
        [&](int thread) {
          if (thread < plan.threads) found[thread] = search<NumberOfForm<kForm>>(values, number, thread);
        },
        plan.threads);
    block.barrier();
    const int teams = smaller(kTeams, plan.threads);
    block.each_thread(
        [&](int thread) {
          if (thread < teams) found[thread] = collect(thread, plan.threads, teams);
        },
        teams);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread == 0) block.reach(findings)[number] = collect(0, teams, 1);
        },
        1);
  }

 private:
  template <class Value>
  FUNDAL_DEVICE Finding search(const std::byte* values, int block, int thread) const {
    using Key = KeyOf<Value>;
    constexpr int kSlices = slices_for(sizeof(Value));
    const Keys<Value> key_of(goal, wants_position);
    Finding best = Finding::nothing(goal);

    for_each_column<kSlices>(plan, block, thread, [&](Column column, int count) {
      Value loaded[std::size_t{kSlices}] = {};
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        if (w < count) loaded[w] = load<Value>(values + column.dst + w * plan.dst_slice_stride);
      }

      if constexpr (std::is_integral_v<Value>) {
        if (goal == Goal::total) {
          FUNDAL_UNROLL
          for (int w = 0; w < kSlices; ++w) best.take_in(Goal::total, {loaded[w], 0});
          return;
        }
      }
      Key keys[std::size_t{kSlices}];
      Key top = Keys<Value>::kLowest;
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        keys[w] = w < count ? key_of(loaded[w]) : Keys<Value>::kLowest;
        top = keys[w] > top ? keys[w] : top;
      }
      if (top < best.key || (goal == Goal::nonfinite && top != Keys<Value>::kHighest)) return;
      if (!wants_position) {
        best.key = top;
        return;
      }
      // Few columns get this far, so only they pay for a position.
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        const int64_t offset = first_offset + column.src + w * plan.src_slice_stride;
        if (w < count && keys[w] == top) best.take_in(Goal::largest, {top, offset});
      }
    });
    return best;
  }
};

}  // namespace fundal
