// A result before it has been rounded, as a few integers. Those of blocks, launches or ranks combine word by word.
//
//   an extreme          one word, its key; the largest wins
//   a sum               digits of 32 bits, the lowest first, each in a word of its own so that carries can wait; they
//   add
//
// Every real64 is a whole multiple of 2^-1074, so about 2,100 bits hold any sum of reals exactly. One more word counts
// the infinities of each sign in its halves. A NaN counts as both.
#pragma once

#include "kernels/reduce/keys.hpp"

namespace fundal {

// Of one result. Many results keep their first words together, then their second ones, as threads like to read them.
struct ResultWords {
  int64_t* first;
  int64_t stride = 1;

  FUNDAL_DEVICE int64_t& operator[](int k) const { return first[k * stride]; }
};

constexpr int kSumDigitBits = 32;
constexpr int64_t kSumDigitMask = 0xFFFF'FFFF;
constexpr int kLowestExponent = -1074;  // the place value of bit 0 of digit 0

// The digits that sums of a type can reach. The last takes all carries, for more values than any machine holds.
template <class Value>
constexpr int kFirstDigit = std::is_same_v<Value, float> ? 28 : 0;
template <class Value>
constexpr int kSumDigits = std::is_same_v<Value, double>  ? 67
                           : std::is_same_v<Value, float> ? 11
                           : sizeof(Value) == 8           ? 3
                                                          : 2;
template <class Value>
constexpr int kSumWords = kSumDigits<Value> + (std::is_integral_v<Value> ? 0 : 1);
constexpr int kMostWords = kSumWords<double>;

// A real64, cut at the edges of the digits.
struct RealInDigits {
  bool is_negative;
  bool is_finite;
  bool is_nan;
  int first;
  std::uint32_t parts[3];

  FUNDAL_DEVICE explicit RealInDigits(double value) {
    constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52U;
    constexpr unsigned kNonfinite = 0x7FF;
    const auto bits = reinterpreted<std::uint64_t>(value);
    const unsigned exponent = static_cast<unsigned>(bits >> 52U) & kNonfinite;
    const std::uint64_t fraction = bits & (kHiddenBit - 1);
    is_negative = bits >> 63U != 0;
    is_finite = exponent != kNonfinite;
    is_nan = !is_finite && fraction != 0;

    const std::uint64_t significand = exponent == 0 ? fraction : fraction | kHiddenBit;
    const unsigned lowest_bit = exponent == 0 ? 0 : exponent - 1;
    const unsigned shift = lowest_bit % kSumDigitBits;
    const std::uint64_t higher = significand >> (kSumDigitBits - shift);
    first = static_cast<int>(lowest_bit / kSumDigitBits);
    parts[0] = static_cast<std::uint32_t>(significand << shift);
    parts[1] = static_cast<std::uint32_t>(higher);
    parts[2] = static_cast<std::uint32_t>(higher >> 32U);
  }
};

FUNDAL_DEVICE int64_t infinities_word(bool has_plus, bool has_minus) {
  return (has_plus ? 1 : 0) + (has_minus ? int64_t{1} << kSumDigitBits : 0);
}

// Calls `add(word, amount)` for each word that changes when a sum of Real gains the value.
template <class Real, class Add>
FUNDAL_DEVICE void add_to_words(ResultWords words, double value, Add add) {
  const RealInDigits cut(value);
  if (!cut.is_finite) {
    add(words[kSumDigits<Real>], infinities_word(cut.is_nan || !cut.is_negative, cut.is_nan || cut.is_negative));
    return;
  }
  FUNDAL_UNROLL
  for (int k = 0; k < 3; ++k) {
    const int64_t part = cut.parts[k];
    if (part != 0) add(words[cut.first + k - kFirstDigit<Real>], cut.is_negative ? -part : part);
  }
}

// Most sums have a few digits that are not zero.
struct DigitRange {
  int begin;
  int end;
};

template <class Value>
FUNDAL_DEVICE DigitRange digits_in_use(ResultWords words) {
  DigitRange range{kSumDigits<Value>, 0};
  FUNDAL_UNROLL
  for (int k = 0; k < kSumDigits<Value>; ++k) {
    const bool is_used = words[k] != 0;
    range = {is_used ? smaller(range.begin, k) : range.begin, is_used ? k + 1 : range.end};
  }
  return range;
}

// Leaves every digit but the last between -2^31 and 2^31, so that billions of such sums can be added.
template <class Value>
FUNDAL_DEVICE void carry_digits(ResultWords words) {
  constexpr int kLast = kSumDigits<Value> - 1;
  const DigitRange range = digits_in_use<Value>(words);
  int64_t carry = 0;
  for (int k = range.begin; k < kLast && (k < range.end || carry != 0); ++k) {
    const int64_t total = words[k] + carry;
    const int64_t digit = static_cast<std::int32_t>(total);
    words[k] = digit;
    carry = (total - digit) >> kSumDigitBits;
  }
  if (carry != 0) words[kLast] += carry;
  if constexpr (!std::is_integral_v<Value>) {
    int64_t& counts = words[kLast + 1];
    counts = infinities_word((counts & kSumDigitMask) != 0, counts >> kSumDigitBits != 0);
  }
}

FUNDAL_DEVICE double power_of_two(int exponent) { return reinterpreted<double>(int64_t{exponent + 1023} << 52U); }

// To the nearest Real, with ties to even.
template <class Real>
FUNDAL_DEVICE Real rounded_words(ResultWords words) {
  using Limits = std::numeric_limits<Real>;
  const DigitRange range = digits_in_use<Real>(words);
  if (const int64_t counts = words[kSumDigits<Real>]; counts != 0) {
    return counts >> kSumDigitBits == 0    ? Limits::infinity()
           : (counts & kSumDigitMask) == 0 ? -Limits::infinity()
                                           : Limits::quiet_NaN();
  }
  int64_t carry = 0;
  for (int k = range.begin; k < range.end; ++k) carry = (words[k] + carry) >> kSumDigitBits;
  const bool is_negative = carry < 0;

  // A digit of the magnitude, the two below it, and whether there is more below those.
  struct Window {
    int place;
    std::uint64_t digit;
    std::uint64_t below;
    bool is_inexact;
  };
  Window window{};
  Window top{};
  carry = 0;
  for (int k = range.begin; k < range.end || carry != 0; ++k) {
    const int64_t word = k < range.end ? words[k] : 0;
    const int64_t total = carry + (is_negative ? -word : word);
    carry = total >> kSumDigitBits;
    window = {k, static_cast<std::uint32_t>(total), window.digit << 32U | window.below >> 32U,
              window.is_inexact || static_cast<std::uint32_t>(window.below) != 0};
    if (window.digit != 0) top = window;
  }
  if (top.digit == 0) return 0;

  // The highest 64 bits, of which the last stands for all that follow. Converting them is the one rounding.
  const int length = static_cast<int>(reinterpreted<int64_t>(static_cast<double>(top.digit)) >> 52U) - 1022;
  const bool is_inexact = top.is_inexact || top.below << (64 - length) != 0;
  const std::uint64_t highest = top.digit << (64 - length) | top.below >> length | (is_inexact ? 1U : 0U);
  const int exponent = kLowestExponent + kSumDigitBits * (top.place + kFirstDigit<Real>)+length - 64;
  const double significand = static_cast<Real>(highest);
  const auto magnitude =
      static_cast<Real>(significand * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2));
  return is_negative ? -magnitude : magnitude;
}

}  // namespace fundal
