// Input for the calls that look at values, and what they should find in it.
#pragma once

#include <cmath>
#include <random>

#include "measure.hpp"

namespace bench {

inline std::vector<double> reals_spanning(int binades, int64_t count) {
  std::vector<double> values(support::unsigned_size(count));
  in_parallel(count, [&](int64_t first, int64_t end) {
    std::mt19937_64 random(static_cast<std::uint64_t>(first));
    std::uniform_real_distribution<double> significand(1, 2);
    std::uniform_int_distribution exponent(-binades / 2, (binades - 1) / 2);
    for (int64_t k = first; k < end; ++k) {
      values[support::unsigned_size(k)] =
          std::ldexp(random() % 2 == 0 ? 1 : -1, exponent(random)) * significand(random);
    }
  });
  return values;
}

template <class Value>
Value* uploaded(const support::Memory& memory, const std::vector<Value>& values) {
  support::must(fundal_memcpy(memory.data(), values.data(), values.size() * sizeof(Value), nullptr));
  return reinterpret_cast<Value*>(memory.data());
}

// What a plain loop finds in a host view. Its sum is not exact, but a lost element of average size would show.
struct Expected {
  explicit Expected(const fundal_view& view) {
    support::for_each_element(view, 0, support::element_count(view), [&](const std::byte* element) {
      const double value = *reinterpret_cast<const double*>(element);
      sum += value;
      tolerance += 1e-13L * std::abs(value);
      minimum = std::min(minimum, value);
      maximum = std::max(maximum, value);
    });
  }

  [[nodiscard]] bool is_sum(double result) const { return std::abs(result - sum) <= tolerance; }

  long double sum = 0;
  long double tolerance = 0;
  double minimum = HUGE_VAL;
  double maximum = -HUGE_VAL;
};

}  // namespace bench
