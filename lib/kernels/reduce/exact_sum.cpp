#include "kernels/reduce/exact_sum.hpp"

#include <cmath>
#include <limits>

namespace fundal {
namespace {

static_assert(kSumDigits + kSpecials <= FUNDAL_PARTIAL_WORDS);

// The place value of bit 0.
constexpr int kLowestExponent = std::numeric_limits<double>::min_exponent - std::numeric_limits<double>::digits;

// Leaves every digit but the highest, which has the sign, in 0 to 2^32 - 1. Billions of such totals can then be added.
void carry(fundal_partial& total) {
  for (int k = 0; k + 1 < kSumDigits; ++k) {
    total.words[k + 1] += total.words[k] >> 32;
    total.words[k] &= 0xFFFF'FFFF;
  }
}

template <class Real>
double rounded_magnitude(const fundal_partial& total) {
  using Limits = std::numeric_limits<Real>;
  const auto bit = [&](int number) { return number >= 0 && (total.words[number / 32] >> (number % 32) & 1) != 0; };
  int end = 32 * kSumDigits;
  while (end > 0 && total.words[end / 32 - 1] == 0) end -= 32;
  while (end > 0 && !bit(end - 1)) --end;

  // Subnormals have fewer bits.
  const int lowest_kept = std::max(end - Limits::digits, Limits::min_exponent - Limits::digits - kLowestExponent);
  int64_t significand = 0;
  for (int number = end - 1; number >= lowest_kept; --number) significand = 2 * significand + (bit(number) ? 1 : 0);

  bool is_above_half = false;
  for (int number = lowest_kept - 2; number >= 0 && !is_above_half; --number) {
    is_above_half = bit(number);
    if (total.words[number / 32] == 0) number -= number % 32;
  }
  if (bit(lowest_kept - 1) && (is_above_half || significand % 2 == 1)) ++significand;
  return std::ldexp(static_cast<Real>(significand), lowest_kept + kLowestExponent);
}

}  // namespace

void add_partial_sums(fundal_partial& total, std::span<const PartialSum> partials) {
  for (const PartialSum& partial : partials) __builtin_prefetch(&partial);
  for (const PartialSum& partial : partials) {
    for (int k = 0; k < partial.digit_count; ++k) total.words[partial.first_digit + k] += partial.digits[k];
    for (int k = 0; k < kSpecials; ++k) total.words[kSumDigits + k] += partial.has[k] ? 1 : 0;
  }
  carry(total);
}

double rounded_sum(fundal_partial total, Number number) {
  using Limits = std::numeric_limits<double>;
  const auto has = [&](Special special) { return total.words[kSumDigits + int{special}] != 0; };
  if (has(kNan) || (has(kPlusInfinity) && has(kMinusInfinity))) return Limits::quiet_NaN();
  if (has(kPlusInfinity)) return Limits::infinity();
  if (has(kMinusInfinity)) return -Limits::infinity();

  carry(total);
  const bool is_negative = total.words[kSumDigits - 1] < 0;
  if (is_negative) {
    for (int k = 0; k < kSumDigits; ++k) total.words[k] = -total.words[k];
    carry(total);
  }
  const double magnitude =
      number == Number::real64 ? rounded_magnitude<double>(total) : rounded_magnitude<float>(total);
  return is_negative ? -magnitude : magnitude;
}

}  // namespace fundal
