#include "operations/dependencies.hpp"

#include "base/text.hpp"

namespace fundal {

void Dependencies::add(const Location& location) {
  if (!location.allocation || live_.contains(location.allocation->serial)) return;
  const Allocation allocation = registry_.containing(location.allocation->address).value_or(Allocation{});
  live_[location.allocation->serial] = {*location.allocation, allocation.label, describe(allocation)};
}

void Dependencies::add(const Dependencies& others) { live_.insert(others.live_.begin(), others.live_.end()); }

void Dependencies::forget(int64_t serial) {
  live_.erase(serial);
  freed_.erase(serial);
}

const Dependencies::BySerial& Dependencies::freed() {
  const int64_t removals = registry_.removals();
  if (removals == removals_seen_) return freed_;
  std::optional<std::vector<int64_t>> serials = registry_.removed_since(removals_seen_);
  if (!serials) {
    serials.emplace();
    for (const auto& [serial, dependency] : live_) {
      if (!registry_.is_live(dependency.range.address, serial)) serials->push_back(serial);
    }
  }
  for (const int64_t serial : *serials) freed_.insert(live_.extract(serial));
  removals_seen_ = removals;
  return freed_;
}

void Dependencies::require_live(const char* since) {
  if (freed().empty()) return;
  fail(FUNDAL_ERR_NOT_REGISTERED, "{} has been freed, resized or replaced since {}", freed_.begin()->second.description,
       since);
}

}  // namespace fundal
