#include "operations/dependencies.hpp"

#include "base/text.hpp"

namespace fundal {

void Dependencies::add(const Location& location) {
  if (!location.allocation || by_serial_.contains(location.allocation->serial)) return;
  by_serial_[location.allocation->serial] = {*location.allocation, registry_.describe_at(location.allocation->address)};
}

void Dependencies::add(const Dependencies& others) {
  by_serial_.insert(others.by_serial_.begin(), others.by_serial_.end());
}

void Dependencies::require_live(const char* since) {
  const int64_t removals = registry_.removals();
  if (removals == removals_when_checked_) return;
  for (const auto& [serial, dependency] : by_serial_) {
    if (!registry_.is_live(dependency.range.address, serial)) {
      fail(FUNDAL_ERR_NOT_REGISTERED, "{} has been freed since {}", dependency.description, since);
    }
  }
  removals_when_checked_ = removals;
}

}  // namespace fundal
