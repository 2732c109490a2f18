// Converting a run of reals on the CPU, under DefaultFloats.
#pragma once

#include "system/default_floats.hpp"
#include "views/element_type.hpp"

namespace fundal {

template <class To, class From>
void convert_numbers(std::byte* dst, const std::byte* src, int64_t count) {
  auto* const to = reinterpret_cast<To*>(dst);
  const auto* const from = reinterpret_cast<const From*>(src);
  for (int64_t k = 0; k < count; ++k) to[k] = static_cast<To>(from[k]);
}

// `bytes` counts the real64 side.
inline void convert_run(Conversion conversion, std::byte* dst, const std::byte* src, int64_t bytes) {
  const int64_t count = bytes / int64_t{sizeof(double)};
  if (conversion == Conversion::narrow) {
    convert_numbers<float, double>(dst, src, count);
  } else {
    convert_numbers<double, float>(dst, src, count);
  }
}

}  // namespace fundal
