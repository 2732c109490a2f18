#include "operations/move.hpp"

namespace fundal {

Slotted Bindings::stand_in(const Operand& array, int slot) {
  Slotted result{array, slot};
  result.allocation.reset();
  result.view.data = pointer_to(kOrigin + misalignment(array.view.data));
  return result;
}

Operand Bindings::bound(const Slotted& operand) const {
  Operand result = operand;  // NOLINT(cppcoreguidelines-slicing)
  result.view.data = pointer_to(base(operand.slot) + offset(operand.view.data, operand.slot));
  return result;
}

Bindings::Bound& Bindings::at(int slot) {
  const auto number = static_cast<std::size_t>(slot);
  if (number >= slots_.size()) slots_.resize(number + 1);
  return slots_[number];
}

}  // namespace fundal
