// The variables of the program's modules, as its own file lists them. No call announces one that has `declare create`
// or `declare target`; a GCC that can offload lists those in a section.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace fundal {

struct DeclaredVariable {
  Span span;
  std::vector<std::byte> first_value;  // empty for zeros
};

struct ModuleVariable {
  std::string name;
  Span span;
  bool may_be_declared;  // its compiler makes no list
};

// Notes an executable or shared object by an address inside it. These three are thread-safe.
// Unless it is read now, its declared variables' first values are those that they have when they are taken.
void note_loaded_object(const void* address, bool read_now);

// Each is given out once.
std::vector<DeclaredVariable> take_declared_variables();

// A stripped file has none.
std::optional<ModuleVariable> module_variable_at(int64_t address);

}  // namespace fundal
