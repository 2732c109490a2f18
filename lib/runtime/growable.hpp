// The C interface's structs that begin with their size, so that programs and libraries of different ages can meet.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace fundal {

template <class Struct>
std::size_t shared_size(const Struct* given, const char* name) {
  constexpr std::size_t kAbsurd = 65536;
  if (given == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} is a null pointer", name);
  if (given->size < 2 * sizeof(std::size_t) || given->size > kAbsurd) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has size={}; set it up with its _INIT macro", name, given->size);
  }
  return std::min(given->size, sizeof(Struct));
}

// Fields that the caller's version lacks keep their defaults.
template <class Struct>
Struct read_growable(const Struct* given, Struct defaults, const char* name) {
  if (given != nullptr && given->size == sizeof(Struct)) return *given;
  std::memcpy(&defaults, given, shared_size(given, name));
  return defaults;
}

template <class Struct>
void write_growable(Struct* given, Struct value, const char* name) {
  const std::size_t size = shared_size(given, name);
  value.size = given->size;
  std::memcpy(given, &value, size);
}

}  // namespace fundal
