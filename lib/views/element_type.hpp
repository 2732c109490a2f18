// The types of elements, for the operations that look at values. A view itself knows only their size.
#pragma once

#include <optional>

#include "views/view.hpp"

namespace fundal {

// Numbers, of which a complex element has two. The order is that of the C constants, and of Numbers in the kernels.
enum class Number { int8, int16, int32, int64, real32, real64 };

constexpr bool is_real(Number number) { return number == Number::real32 || number == Number::real64; }

struct ElementType {
  const char* name;
  Number number;
  int number_bytes;
  int numbers;

  [[nodiscard]] bool is_complex() const { return numbers == 2; }
};

// Refuses FUNDAL_TYPE_OTHER and unknown types, and a view whose elements do not have the type's size and alignment.
ElementType checked_type(const View& view, fundal_type type, std::string_view role);
ElementType checked_type(fundal_type type, std::string_view role);

// Refuses an op that is unknown, or that the type lacks. Gives no type for FUNDAL_OP_REPLACE, which needs none.
std::optional<ElementType> checked_op(int op, const View& view, fundal_type type, std::string_view role);

// What a copy does to each number: real64 to real32, or the reverse.
enum class Conversion { none, narrow, widen };

// Refuses a pair that does not convert.
Conversion conversion_between(const View& dst, fundal_type dst_type, const View& src, fundal_type src_type);

}  // namespace fundal
