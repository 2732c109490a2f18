#include "comm/engine/kept_arrays.hpp"

#include "base/text.hpp"
#include "comm/engine/pattern.hpp"

namespace fundal::mpi {

bool KeptArrays::may_move(const Operand& array) const {
  return services_.backend.traits().has_own_memory && !is_empty(array.view) &&
         (array.is_device_copy || array.place().space != Space::device);
}

void KeptArrays::add(const void* named, const Operand& array) {
  dependencies_.add(array);
  if (array.allocation) ++uses_[array.allocation->serial];
  if (may_move(array)) host_arrays_.emplace(named, array);
}

void KeptArrays::remove(const void* named, const Operand& array) {
  if (array.allocation && --uses_[array.allocation->serial] == 0) {
    uses_.erase(array.allocation->serial);
    dependencies_.forget(array.allocation->serial);
  }
  const auto [first, last] = host_arrays_.equal_range(named);
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return entry.second.view.data == array.view.data && span_of(entry.second.view) == span_of(array.view);
  });
  if (found != last) host_arrays_.erase(found);
}

bool KeptArrays::have_moved() const {
  return std::ranges::any_of(host_arrays_,
                             [&](const auto& entry) { return moved(entry.first, entry.second).has_value(); });
}

void KeptArrays::update(const void* named, Operand& array) {
  const std::optional<Operand> now = may_move(array) ? moved(named, array) : std::nullopt;
  if (!now) return;
  remove(named, array);
  array = *now;
  add(named, array);
}

std::optional<Operand> KeptArrays::moved(const void* named, const Operand& array) const {
  Operand host{{}, array.view, array.type};
  host.view.data = const_cast<void*>(named);
  // A pinned block that has been freed must be reported as such, and not looked up.
  const bool is_gone = !array.is_device_copy && array.allocation &&
                       !services_.registry.is_live(array.allocation->address, array.allocation->serial);
  std::optional<Operand> copy = is_gone ? std::nullopt : device_copy_of(services_, host, "array");
  if (!copy && array.is_device_copy && !array.allocation) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the array of shape {} at {} has been unmapped since it was added",
         shape_text(host.view), address_text(named));
  }
  if (copy && copy->view.data == array.view.data && serial_of(*copy) == serial_of(array)) copy.reset();
  return copy;
}

}  // namespace fundal::mpi
