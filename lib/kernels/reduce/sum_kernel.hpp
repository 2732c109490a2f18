// The sum kernel: the exact sum of reals, or of their rounded products.
//
// Every real64 is a whole multiple of 2^-1074, so an integer of about 2,100 bits holds any sum exactly. Adding to one
// is slow, so each thread first adds into a few reals of its own. The rounding error of an addition is itself a real,
// which goes to the next of them; only what the last cannot hold reaches the block's integer.
//
//   value -> level 0 -error-> level 1 -error-> level 2 -error-> level 3 -error-> digits in shared memory
#pragma once

#include "kernels/reduce/reduce_plan.hpp"

namespace fundal {

// Each holds about 48 bits, so values that span 100 binades never reach the digits.
constexpr int kSumLevels = 4;

// Of 32 bits each, from 2^-1074 up, with room for the carries of 2^64 values.
constexpr int kSumDigits = 68;

enum Special { kNan, kPlusInfinity, kMinusInfinity, kSpecials };

// A block's result. Most sums have a few digits, and only those cross the bus.
struct PartialSum {
  std::int16_t first_digit;
  std::int16_t digit_count;
  bool has[kSpecials];
  int64_t digits[kSumDigits];  // from `first_digit` on, of either sign
};

// Carries are counted apart and never passed on, so that no addition waits for another.
struct SharedDigits {
  std::uint32_t by_sign[2][kSumDigits];
  std::uint32_t carries[kSumDigits];  // into each digit; negative ones wrap
  std::uint32_t specials[kSpecials];

  template <class Block>
  FUNDAL_DEVICE void add(const Block& block, double value) {
    constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52U;
    constexpr unsigned kNonfinite = 0x7FF;
    const auto bits = reinterpreted<std::uint64_t>(value);
    const auto sign = static_cast<unsigned>(bits >> 63U);
    const unsigned exponent = static_cast<unsigned>(bits >> 52U) & kNonfinite;
    const std::uint64_t fraction = bits & (kHiddenBit - 1);
    if (exponent == kNonfinite) {
      block.add_atomically(specials[fraction != 0 ? kNan : sign == 0 ? kPlusInfinity : kMinusInfinity], 1);
      return;
    }

    const std::uint64_t significand = exponent == 0 ? fraction : fraction | kHiddenBit;
    const unsigned lowest_bit = exponent == 0 ? 0 : exponent - 1;
    const unsigned shift = lowest_bit % 32;
    const unsigned first = lowest_bit / 32;
    const std::uint64_t higher = significand >> (32 - shift);
    const std::uint32_t parts[] = {std::uint32_t(significand << shift), std::uint32_t(higher),
                                   std::uint32_t(higher >> 32U)};
    std::uint32_t sums[3];
    FUNDAL_UNROLL
    for (unsigned k = 0; k < 3; ++k) sums[k] = block.add_atomically(by_sign[sign][first + k], parts[k]) + parts[k];
    FUNDAL_UNROLL
    for (unsigned k = 0; k < 3; ++k) {
      if (sums[k] < parts[k]) block.add_atomically(carries[first + k + 1], sign == 0 ? 1 : UINT32_MAX);
    }
  }

  [[nodiscard]] FUNDAL_DEVICE int64_t value_of(int digit) const {
    return int64_t{by_sign[0][digit]} - by_sign[1][digit] + static_cast<std::int32_t>(carries[digit]);
  }

  // A thread for each digit, so that they cross the bus together.
  FUNDAL_DEVICE void hand_over(PartialSum& partial, int digit) const {
    int first = kSumDigits;
    int end = 0;
    FUNDAL_UNROLL
    for (int k = 0; k < kSumDigits; ++k) {
      if (value_of(k) == 0) continue;
      first = smaller(first, k);
      end = k + 1;
    }
    if (digit >= first && digit < end) partial.digits[digit - first] = value_of(digit);
    if (digit != 0) return;
    partial.first_digit = static_cast<std::int16_t>(first);
    partial.digit_count = static_cast<std::int16_t>(end > first ? end - first : 0);
    for (int k = 0; k < kSpecials; ++k) partial.has[k] = specials[k] != 0;
  }
};

// Knuth's two-sum: adds a value to a total, and leaves in the value what rounding lost. That is NaN after an overflow.
FUNDAL_DEVICE void add_keeping_error(double& total, double& value) {
  const double sum = total + value;
  const double value_part = sum - total;
  value = (total - (sum - value_part)) + (value - value_part);
  total = sum;
}

struct RunningSum {
  double levels[kSumLevels];

  // Tests come once for all the values; a branch for each would halve the speed.
  template <std::size_t kCount, class Block>
  FUNDAL_DEVICE void add(const Block& block, SharedDigits& digits, const double (&values)[kCount]) {
    double left[kCount];
    FUNDAL_UNROLL
    for (std::size_t w = 0; w < kCount; ++w) left[w] = values[w];

    const double before = levels[0];
    if (!add_to_level(levels[0], left)) return;
    double errors = 0;
    FUNDAL_UNROLL
    for (std::size_t w = 0; w < kCount; ++w) errors += left[w];
    if (errors != errors) {  // NOLINT(misc-redundant-expression): an infinity, a NaN or an overflow
      levels[0] = before;
      FUNDAL_UNROLL
      for (std::size_t w = 0; w < kCount; ++w) left[w] = values[w];
    } else {
      FUNDAL_UNROLL
      for (int level = 1; level < kSumLevels; ++level) {
        if (!add_to_level(levels[level], left)) return;
      }
    }
    FUNDAL_UNROLL
    for (std::size_t w = 0; w < kCount; ++w) {
      if (left[w] != 0) digits.add(block, left[w]);
    }
  }

 private:
  // True if anything is left.
  template <std::size_t kCount>
  FUNDAL_DEVICE static bool add_to_level(double& level, double (&left)[kCount]) {
    std::uint64_t bits = 0;
    FUNDAL_UNROLL
    for (std::size_t w = 0; w < kCount; ++w) {
      add_keeping_error(level, left[w]);
      bits |= reinterpreted<std::uint64_t>(left[w]);
    }
    return bits << 1U != 0;
  }
};

struct SumKernel {
  ReducePlan plan;
  Number number_type;
  const std::byte* array;
  const std::byte* factors;  // or null
  PartialSum* partials;      // one for each block

  struct Shared {
    RunningSum sums[kBlockThreads];
    SharedDigits digits;
  };

  static constexpr int kSlices = slices_for(sizeof(double));  // real32 is widened as it is loaded
  static constexpr int kForms = 4;
  [[nodiscard]] int form() const { return (number_type == Number::real64 ? 1 : 0) + (factors != nullptr ? 2 : 0); }
  [[nodiscard]] int blocks() const { return plan.blocks; }
  [[nodiscard]] static int shared_bytes() { return sizeof(Shared); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Value = std::conditional_t<kForm % 2 == 1, double, float>;
    constexpr bool kMultiplies = kForm >= 2;
    Shared& shared = *reinterpret_cast<Shared*>(block.shared());

    block.each_thread([&](int thread) {
      auto* const words = reinterpret_cast<std::uint32_t*>(&shared.digits);
      constexpr int kWords = sizeof(SharedDigits) / sizeof(std::uint32_t);
      static_assert(kWords <= kBlockThreads);
      if (thread < kWords) words[thread] = 0;
    });
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread >= plan.threads) return;
          shared.sums[thread] = add_up<Value, kMultiplies>(block, shared.digits, number, thread);
        },
        plan.threads);
    block.barrier();
    // All threads would add to the same few digits, one after another, so a few first collect the others' sums.
    const int collectors = smaller(32, plan.threads);
    block.each_thread(
        [&](int thread) {
          if (thread >= collectors) return;
          RunningSum sum = shared.sums[thread];
          for (int other = thread + collectors; other < plan.threads; other += collectors) {
            sum.add(block, shared.digits, shared.sums[other].levels);
          }
          for (const double level : sum.levels) {
            if (level != 0) shared.digits.add(block, level);
          }
        },
        collectors);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread < kSumDigits) shared.digits.hand_over(block.reach(partials)[number], thread);
        },
        kSumDigits);
  }

 private:
  template <class Value, bool kMultiplies, class Block>
  FUNDAL_DEVICE RunningSum add_up(const Block& block, SharedDigits& digits, int number, int thread) const {
    const std::byte* const first_array = block.reach(array);
    const std::byte* const second_array = kMultiplies ? block.reach(factors) : nullptr;
    RunningSum sum{};
    for_each_column<kSlices>(plan, number, thread, [&](Column column, int count) {
      double values[kSlices] = {};
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        if (w >= count) continue;
        const auto value = load<Value>(first_array + column.dst + w * plan.dst_slice_stride);
        values[w] = kMultiplies ? value * load<Value>(second_array + column.src + w * plan.src_slice_stride) : value;
      }
      sum.add(block, digits, values);
    });
    return sum;
  }
};

}  // namespace fundal
