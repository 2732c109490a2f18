#include "io/element.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.hpp"
#include "views/element_type.hpp"

namespace fundal::io {
namespace {

hid_t native_type(Number number) {
  const std::array types{H5T_NATIVE_INT8,  H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                         H5T_NATIVE_INT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types.at(static_cast<std::size_t>(number));
}

std::optional<fundal_type> number_type(bool is_real_number, int numbers, int64_t bytes) {
  for (fundal_type type = FUNDAL_TYPE_INT8; type <= FUNDAL_TYPE_COMPLEX_REAL64; ++type) {
    const ElementType known = checked_type(type, "dataset");
    const bool has_size = known.numbers == numbers && int64_t{known.number_bytes} * numbers == bytes;
    if (has_size && is_real(known.number) == is_real_number) return type;
  }
  return std::nullopt;
}

// h5py takes a pair of reals for a complex number, and this enumeration for a boolean.
Id complex_type(fundal_type type, const std::string& real_part, const std::string& imaginary_part) {
  const hid_t part = native_type(checked_type(type, "array").number);
  Id pair(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
  checked(H5Tinsert(pair, real_part.c_str(), 0, part));
  checked(H5Tinsert(pair, imaginary_part.c_str(), H5Tget_size(part), part));
  return pair;
}

Id logical_type(int64_t bytes) {
  const hid_t base =
      native_type(checked_type(number_type(false, 1, bytes).value_or(FUNDAL_TYPE_OTHER), "logical").number);
  Id logical(H5Tenum_create(base));
  for (const int64_t truth : {0, 1}) {
    int64_t value = truth;
    checked(H5Tconvert(H5T_NATIVE_INT64, base, 1, &value, nullptr, H5P_DEFAULT));
    checked(H5Tenum_insert(logical, truth != 0 ? "TRUE" : "FALSE", &value));
  }
  return logical;
}

std::string member_name(hid_t type, unsigned member) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(type, member), H5free_memory);
  return name ? name.get() : "";
}

std::optional<fundal_type> type_for(hid_t file_type, int64_t bytes) {
  switch (from_file(H5Tget_class(file_type))) {
    case H5T_INTEGER:
      return H5Tget_sign(file_type) == H5T_SGN_2 ? number_type(false, 1, bytes) : std::nullopt;
    case H5T_FLOAT:
      return number_type(true, 1, bytes);
    case H5T_COMPOUND: {
      if (H5Tget_nmembers(file_type) != 2 || H5Tget_member_class(file_type, 0) != H5T_FLOAT) return std::nullopt;
      const bool is_pair = H5Tequal(Id(H5Tget_member_type(file_type, 0)), Id(H5Tget_member_type(file_type, 1))) > 0;
      return is_pair ? number_type(true, 2, bytes) : std::nullopt;
    }
    case H5T_ENUM:
      if (H5Tget_nmembers(file_type) != 2 || member_name(file_type, 0) != "FALSE") return std::nullopt;
      return FUNDAL_TYPE_LOGICAL;
    case H5T_STRING:
      return H5Tget_strpad(file_type) == H5T_STR_SPACEPAD ? FUNDAL_TYPE_FORTRAN_TEXT : FUNDAL_TYPE_TEXT;
    case H5T_OPAQUE:
      return FUNDAL_TYPE_OTHER;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string name_of(Element element) {
  if (element.is_text()) return element.bytes > 0 ? text("text of {} bytes", element.bytes) : "text";
  if (element.type == FUNDAL_TYPE_LOGICAL) return text("a logical of {} bytes", element.bytes);
  if (element.type == FUNDAL_TYPE_OTHER) return text("an opaque type of {} bytes", element.bytes);
  return checked_type(element.type, "array").name;
}

Element in_single_precision(Element element) {
  if (element.type == FUNDAL_TYPE_REAL64) return {FUNDAL_TYPE_REAL32, element.bytes / 2};
  if (element.type == FUNDAL_TYPE_COMPLEX_REAL64) return {FUNDAL_TYPE_COMPLEX_REAL32, element.bytes / 2};
  return element;
}

void require_storable(Element element) {
  const bool is_odd_logical = element.type == FUNDAL_TYPE_LOGICAL && !number_type(false, 1, element.bytes);
  if (is_odd_logical || element.bytes > INT32_MAX) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "HDF5 has no type for {}", name_of(element));
  }
}

Id make_type(Element element) {
  const auto bytes = static_cast<std::size_t>(element.bytes);
  if (element.type == FUNDAL_TYPE_OTHER) return Id(H5Tcreate(H5T_OPAQUE, bytes));
  if (element.type == FUNDAL_TYPE_LOGICAL) return logical_type(element.bytes);
  if (element.is_text()) {
    Id string(H5Tcreate(H5T_STRING, bytes));
    checked(H5Tset_strpad(string, element.type == FUNDAL_TYPE_TEXT ? H5T_STR_NULLPAD : H5T_STR_SPACEPAD));
    checked(H5Tset_cset(string, H5T_CSET_UTF8));
    return string;
  }
  const ElementType number = checked_type(element.type, "array");
  return number.is_complex() ? complex_type(element.type, "r", "i") : Id(H5Tcopy(native_type(number.number)));
}

std::pair<Element, Id> element_for(hid_t file_type) {
  const auto bytes = static_cast<int64_t>(H5Tget_size(file_type));
  const std::optional<fundal_type> type = type_for(file_type, bytes);
  if (!type) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "its type, of {} bytes, is none of signed integer, real32, real64, complex, logical, text and opaque", bytes);
  }
  const Element element{*type, H5Tis_variable_str(file_type) > 0 ? 0 : bytes};
  if (element.is_text() || *type == FUNDAL_TYPE_OTHER) return {element, Id(H5Tcopy(file_type))};
  if (H5Tget_class(file_type) != H5T_COMPOUND) return {element, make_type(element)};
  return {element, complex_type(*type, member_name(file_type, 0), member_name(file_type, 1))};
}

bool are_kindred(Element a, Element b) {
  return (a.is_text() && b.is_text()) || (a.type == FUNDAL_TYPE_LOGICAL && b.type == FUNDAL_TYPE_LOGICAL);
}

void adapt(std::span<char> dst, fundal_type dst_type, std::string_view src, fundal_type src_type) {
  if (dst_type == FUNDAL_TYPE_LOGICAL) {
    static_assert(std::endian::native == std::endian::little);
    std::ranges::fill(dst, 0);
    dst.front() = src.find_first_not_of('\0') != std::string_view::npos ? 1 : 0;
    return;
  }
  if (src_type == FUNDAL_TYPE_TEXT) src = src.substr(0, src.find('\0'));
  if (src_type == FUNDAL_TYPE_FORTRAN_TEXT || dst_type == FUNDAL_TYPE_FORTRAN_TEXT) {
    src = src.substr(0, src.find_last_not_of(' ') + 1);
  }
  if (src.size() > dst.size()) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "it has text of {} bytes, but there is room for {}", src.size(), dst.size());
  }
  std::fill(std::ranges::copy(src, dst.begin()).out, dst.end(), dst_type == FUNDAL_TYPE_TEXT ? '\0' : ' ');
}

}  // namespace fundal::io
