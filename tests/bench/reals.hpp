// Input for the calls that look at values.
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

}  // namespace bench
