// What a caller's pointers and flags must be.
#pragma once

#include "base/constants.hpp"
#include "base/text.hpp"

namespace fundal {

template <class Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} is a null pointer", name);
  return *pointer;
}

inline void require_flags(unsigned flags, unsigned known) {
  if ((flags & ~known) == 0) return;
  const std::string names = flag_names(known);
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "flags={} has bits outside {}", constant_text(flags),
       names.empty() ? "this call's flags" : names);
}

}  // namespace fundal
