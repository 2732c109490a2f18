#include "memory/address_table.hpp"

#include <algorithm>

namespace fundal {

void AddressTable::associate(const void* host, void* device_address) {
  const std::scoped_lock lock(mutex_);
  ever_used_ = true;
  erase_pair(address_of(host));
  by_device_.emplace(address_of(device_address), address_of(host));
  device_of_host_[address_of(host)] = address_of(device_address);
}

void AddressTable::deassociate(const void* host) {
  const std::scoped_lock lock(mutex_);
  erase_pair(address_of(host));
}

void AddressTable::deassociate_all() {
  const std::scoped_lock lock(mutex_);
  device_of_host_.clear();
  by_device_.clear();
}

void AddressTable::forget_block(Span block) {
  if (!ever_used_) return;
  const int64_t end = std::max(block.end, block.begin + 1);
  const std::scoped_lock lock(mutex_);
  for (auto pair = by_device_.lower_bound({block.begin, 0}); pair != by_device_.end() && pair->first < end;) {
    device_of_host_.erase(pair->second);
    pair = by_device_.erase(pair);
  }
}

void AddressTable::add_twin(const Twin& twin) {
  const std::scoped_lock lock(mutex_);
  twins_.insert(twin.host, twin);
}

void AddressTable::remove_twin(const Twin& twin) {
  const std::scoped_lock lock(mutex_);
  twins_.erase(twin.host.begin);
}

std::optional<Twin> AddressTable::twin_overlapping(Span host) {
  const std::scoped_lock lock(mutex_);
  const auto* const entry = twins_.overlapping(host);
  return entry == nullptr ? std::nullopt : std::optional(entry->value);
}

void* AddressTable::lookup(const void* host) {
  const std::scoped_lock lock(mutex_);
  if (const auto pair = device_of_host_.find(address_of(host)); pair != device_of_host_.end()) {
    return pointer_to(pair->second);
  }
  const auto* const entry = twins_.containing(address_of(host));
  return entry == nullptr ? nullptr : entry->value.address_for(host);
}

void AddressTable::erase_pair(int64_t host) {
  const auto pair = device_of_host_.find(host);
  if (pair == device_of_host_.end()) return;
  by_device_.erase({pair->second, host});
  device_of_host_.erase(pair);
}

}  // namespace fundal
