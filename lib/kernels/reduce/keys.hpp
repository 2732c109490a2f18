// For extremes, each value becomes an integer key, such that the wanted value has the largest. Integers have one order
// and no NaN, so the result does not depend on the order of the comparisons.
#pragma once

#include <limits>
#include <type_traits>

#include "kernels/device_code.hpp"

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
  [[nodiscard]] FUNDAL_DEVICE Value value_of(int64_t key) const {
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

}  // namespace fundal
