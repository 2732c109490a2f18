// Which device address stands for which host address.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "base/span_map.hpp"

namespace fundal {

// A whole host array and its device copy.
struct Twin {
  Span host;
  std::byte* device_address;
  int device;
  std::byte* block = nullptr;  // the allocation that holds the copy; null if the copy is the host array itself

  [[nodiscard]] std::byte* address_for(const void* host_address) const {
    return device_address + (address_of(host_address) - host.begin);
  }
};

// Pairs are found by their exact host address and may lie inside each other. Twins are found by any address inside.
class AddressTable {
 public:
  void associate(const void* host, void* device_address);
  void deassociate(const void* host);
  void deassociate_all();

  // Removes the pairs that point into a block.
  void forget_block(Span block);

  void add_twin(const Twin& twin);
  void remove_twin(const Twin& twin);
  std::optional<Twin> twin_overlapping(Span host);

  // Null if neither a pair nor a twin has the address.
  void* lookup(const void* host);

 private:
  void erase_pair(int64_t host);

  std::mutex mutex_;
  std::map<int64_t, int64_t> device_of_host_;
  std::set<std::pair<int64_t, int64_t>> by_device_;
  std::atomic<bool> ever_used_{false};  // spares most programs a lock in every free
  SpanMap<Twin> twins_;
};

}  // namespace fundal
