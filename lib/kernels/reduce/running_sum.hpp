// Exact sums of reals, at the speed of plain ones.
//
// Adding to digits is slow, so each thread first adds into a few reals of its own. The rounding error of an addition is
// itself a real, which goes to the next of them; only what the last cannot hold is spilt.
//
//   value -> level 0 -error-> level 1 -error-> level 2 -error-> level 3 -error-> spilt
#pragma once

#include "kernels/reduce/words.hpp"

namespace fundal {

// Each holds about 48 bits, so values that span 100 binades spill nothing.
constexpr int kSumLevels = 4;

// Knuth's two-sum: adds a value to a total, and leaves in the value what rounding lost. That is NaN after an overflow.
FUNDAL_DEVICE void add_keeping_error(double& total, double& value) {
  const double sum = total + value;
  const double value_part = sum - total;
  value = (total - (sum - value_part)) + (value - value_part);
  total = sum;
}

FUNDAL_DEVICE bool is_nan(double value) { return value != value; }  // NOLINT(misc-redundant-expression)

struct RunningSum {
  double levels[kSumLevels];

  // Calls `spill(values)` with what does not fit. Tests come once for all the values; a branch for each would halve the
  // speed.
  template <std::size_t kCount, class Spill>
  FUNDAL_DEVICE void add(const double (&values)[kCount], Spill spill) {
    double left[kCount];
    FUNDAL_UNROLL
    for (std::size_t w = 0; w < kCount; ++w) left[w] = values[w];

    const double before = levels[0];
    if (!add_to_level(levels[0], left)) return;
    double errors = 0;
    FUNDAL_UNROLL
    for (std::size_t w = 0; w < kCount; ++w) errors += left[w];
    if (is_nan(errors)) {  // an infinity, a NaN or an overflow
      levels[0] = before;
      FUNDAL_UNROLL
      for (std::size_t w = 0; w < kCount; ++w) left[w] = values[w];
    } else {
      FUNDAL_UNROLL
      for (int level = 1; level < kSumLevels; ++level) {
        if (!add_to_level(levels[level], left)) return;
      }
    }
    spill(left);
  }

  // For a sum with nowhere to spill to. Any sum that takes this one in spills too.
  FUNDAL_DEVICE void give_up() { levels[0] = std::numeric_limits<double>::quiet_NaN(); }

  // To the nearest Real, with ties to even. False if the sum has been given up, or is too near an overflow.
  template <class Real>
  FUNDAL_DEVICE bool round_to(Real& result) const {
    // Parts that share no bits, the largest last.
    double parts[kSumLevels];
    FUNDAL_UNROLL
    for (int level = 0; level < kSumLevels; ++level) {
      parts[level] = levels[level];
      FUNDAL_UNROLL
      for (int k = 0; k < level; ++k) add_keeping_error(parts[level], parts[k]);
    }
    // The first addition that rounds is the last that matters, unless it meets a tie.
    double sum = parts[kSumLevels - 1];
    double error = 0;
    double below = 0;
    double check = sum - sum;
    FUNDAL_UNROLL
    for (int k = kSumLevels - 2; k >= 0; --k) {
      check += parts[k];
      if (error == 0) {
        error = parts[k];
        add_keeping_error(sum, error);
      } else if (below == 0) {
        below = parts[k];
      }
    }
    if (is_nan(check + error)) return false;

    if constexpr (std::is_same_v<Real, float>) {
      // An inexact real64 that ends in a 1 cannot be taken for a tie when it is rounded again.
      const auto bits = reinterpreted<int64_t>(sum);
      if (error != 0 && bits % 2 == 0) sum = reinterpreted<double>((error < 0) == (sum < 0) ? bits + 1 : bits - 1);
    } else if (below != 0 && (below < 0) == (error < 0)) {
      const double neighbour = sum + 2 * error;
      if (neighbour - sum == 2 * error) sum = neighbour;
    }
    result = static_cast<Real>(sum + 0.0);
    return true;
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

// Where a block with one team spills to. Carries are counted apart and never passed on, so that no addition waits for
// another.
struct SharedDigits {
  std::uint32_t by_sign[2][kSumDigits<double>];
  std::uint32_t carries[kSumDigits<double>];  // into each digit; negative ones wrap
  std::uint32_t infinities[2];                // by sign
  std::uint32_t words_in_use;                 // counted once all has been added

  template <class Block>
  FUNDAL_DEVICE void add(const Block& block, double value) {
    const RealInDigits cut(value);
    const int sign = cut.is_negative ? 1 : 0;
    if (!cut.is_finite) {
      block.add_atomically(infinities[sign], 1);
      if (cut.is_nan) block.add_atomically(infinities[1 - sign], 1);
      return;
    }
    std::uint32_t sums[3];
    FUNDAL_UNROLL
    for (int k = 0; k < 3; ++k)
      sums[k] = block.add_atomically(by_sign[sign][cut.first + k], cut.parts[k]) + cut.parts[k];
    FUNDAL_UNROLL
    for (int k = 0; k < 3; ++k) {
      if (sums[k] < cut.parts[k]) block.add_atomically(carries[cut.first + k + 1], sign == 0 ? 1 : UINT32_MAX);
    }
  }

  template <class Real>
  [[nodiscard]] FUNDAL_DEVICE int64_t word(int number) const {
    if (number == kSumDigits<Real>) return infinities_word(infinities[0] != 0, infinities[1] != 0);
    const int digit = kFirstDigit<Real> + number;
    return int64_t{by_sign[0][digit]} - by_sign[1][digit] + static_cast<std::int32_t>(carries[digit]);
  }
};

}  // namespace fundal
