// Pointers that a caller must give.
#pragma once

#include "base/text.hpp"

namespace fundal {

template <class Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} is a null pointer", name);
  return *pointer;
}

}  // namespace fundal
