// The elements of arrays and datasets, and their types in HDF5.
#pragma once

#include "fundal_io.h"
#include "io/hdf5.hpp"

namespace fundal::io {

struct Element {
  fundal_type type = FUNDAL_TYPE_OTHER;
  int64_t bytes = 0;

  [[nodiscard]] bool is_text() const { return type == FUNDAL_TYPE_TEXT || type == FUNDAL_TYPE_FORTRAN_TEXT; }

  // What the core knows it as.
  [[nodiscard]] fundal_type core_type() const {
    return is_text() || type == FUNDAL_TYPE_LOGICAL ? FUNDAL_TYPE_OTHER : type;
  }

  bool operator==(const Element&) const = default;
};

// "real64", "text of 8 bytes"
std::string name_of(Element element);

// With real32 in place of real64. Any other stays as it is.
Element in_single_precision(Element element);

// Refuses a size that the type cannot have in a file.
void require_storable(Element element);

// The type in HDF5 of an element in memory.
Id make_type(Element element);

// The element that holds a value of a file's type, whatever its byte order, and the type to read it with. Text of
// varying length has 0 bytes. Refuses a type that no array can have.
std::pair<Element, Id> element_for(hid_t file_type);

// Whether both are text or both logical, and so can be converted by adapt.
bool are_kindred(Element a, Element b);

// Fills one element from another of any length. Refuses text that does not fit.
void adapt(std::span<char> dst, fundal_type dst_type, std::string_view src, fundal_type src_type);

}  // namespace fundal::io
