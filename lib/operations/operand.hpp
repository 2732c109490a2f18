// An array that a call works on: its view, its type, where it lives, and the allocation that it is part of.
#pragma once

#include "operations/services.hpp"

namespace fundal {

struct Operand : Location {
  View view;
  fundal_type type = FUNDAL_TYPE_OTHER;
  bool is_device_copy = false;  // the caller named a host array that has one. On the host back end the two are one

  [[nodiscard]] Place place() const { return endpoint.place; }

  // Some or all of the same memory.
  [[nodiscard]] Operand viewed_as(const View& other) const {
    Operand result = *this;
    result.view = other;
    return result;
  }

  [[nodiscard]] Operand section(int axis, int64_t begin, int64_t end) const {
    return viewed_as(section_of(view, axis, begin, end));
  }
};

// What the caller's view stands for.
enum class Meaning {
  device_copy,    // that of a twin or of a mapped array; any other array itself
  as_named,       // for copies, which are how data cross between the two
  device_memory,  // as named, and host memory is refused
};

// Checks a caller's view and its type, and finds its memory. `role` is what messages call it. Nothing else resolves the
// name of a twin.
Operand find_operand(const Services& services, const View& view, fundal_type type, const char* role, Meaning meaning);

// The same elements in the device copy, if the operand is host memory that has one.
std::optional<Operand> device_copy_of(const Services& services, const Operand& named, const char* role);

}  // namespace fundal
