#include "operations/operand.hpp"

namespace fundal {

Operand find_operand(const Services& services, const View& view, fundal_type type, const char* role, Meaning meaning) {
  validate(view, role);
  if (type != FUNDAL_TYPE_OTHER) checked_type(view, type, role);
  if (is_empty(view)) return {{}, view, type};
  Operand named{services.locator.locate_side(span_of(view), role, meaning == Meaning::device_memory), view, type};
  if (meaning == Meaning::device_copy) {
    if (const std::optional<Operand> copy = device_copy_of(services, named, role)) return *copy;
  }
  return named;
}

std::optional<Operand> device_copy_of(const Services& services, const Operand& named, const char* role) {
  if (named.place().space == Space::device || is_empty(named.view)) return std::nullopt;
  const std::optional<View> copy = services.device_copy_of(named.view);
  if (!copy) return std::nullopt;
  return Operand{services.locator.locate(span_of(*copy), role), *copy, named.type, true};
}

}  // namespace fundal
