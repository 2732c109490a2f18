#include "views/element_type.hpp"

#include <array>

#include "base/constants.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

constexpr std::array kTypes{ElementType{"int8", Number::int8, 1, 1},
                            ElementType{"int16", Number::int16, 2, 1},
                            ElementType{"int32", Number::int32, 4, 1},
                            ElementType{"int64", Number::int64, 8, 1},
                            ElementType{"real32", Number::real32, 4, 1},
                            ElementType{"real64", Number::real64, 8, 1},
                            ElementType{"complex(real32)", Number::real32, 4, 2},
                            ElementType{"complex(real64)", Number::real64, 8, 2}};

}  // namespace

ElementType checked_type(fundal_type type, std::string_view role) {
  if (type == FUNDAL_TYPE_OTHER) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} is not of a numeric type", role);
  if (type < FUNDAL_TYPE_INT8 || type > FUNDAL_TYPE_COMPLEX_REAL64) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has type {}, which is not one of the FUNDAL_TYPE_ constants", role,
         constant_text(type));
  }
  return kTypes.at(static_cast<std::size_t>(type - FUNDAL_TYPE_INT8));
}

ElementType checked_type(const View& view, fundal_type type, std::string_view role) {
  const ElementType found = checked_type(type, role);
  if (element_size(view) != int64_t{found.number_bytes} * found.numbers) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has elements of {} bytes, which is not the size of {}", role,
         view.element_size, found.name);
  }
  int64_t address_bits = address_of(view.data);
  for (int k = 0; k < view.rank; ++k) address_bits |= view.extent[k] > 1 ? view.stride[k] : 0;
  if (!is_empty(view) && address_bits % found.number_bytes != 0) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has an address or a stride that is not a multiple of {}, as {} needs",
         role, found.number_bytes, found.name);
  }
  return found;
}

std::optional<ElementType> checked_op(int op, const View& view, fundal_type type, std::string_view role) {
  if (op == FUNDAL_OP_MAXABS) fail(FUNDAL_ERR_INVALID_ARGUMENT, "op={} is for reductions alone", constant_text(op));
  if (op < FUNDAL_OP_REPLACE || op > FUNDAL_OP_MAX) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "op={} is not one of the FUNDAL_OP_ constants", constant_text(op));
  }
  if (op == FUNDAL_OP_REPLACE) return std::nullopt;
  const ElementType found = checked_type(view, type, role);
  if (op != FUNDAL_OP_SUM && found.is_complex()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "complex numbers have no minimum or maximum");
  }
  return found;
}

Conversion conversion_between(const View& dst, fundal_type dst_type, const View& src, fundal_type src_type) {
  if (dst_type == FUNDAL_TYPE_OTHER && src_type == FUNDAL_TYPE_OTHER) return Conversion::none;
  const ElementType to = checked_type(dst, dst_type, "destination");
  const ElementType from = checked_type(src, src_type, "source");
  if (dst_type == src_type) return Conversion::none;
  if (!is_real(to.number) || !is_real(from.number) || to.numbers != from.numbers) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "{} does not convert to {}: only the two real types do to each other, and the two complex ones", from.name,
         to.name);
  }
  return to.number == Number::real32 ? Conversion::narrow : Conversion::widen;
}

}  // namespace fundal
