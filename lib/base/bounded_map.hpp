// A cache of things that can be made again. When it is full, one at random makes room: going by age would miss every
// time in a rotation of one more than it holds.
#pragma once

#include <random>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fundal {

// Not thread-safe.
template <class Key, class Value, class Hash>
class BoundedMap {
 public:
  explicit BoundedMap(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool contains(const Key& key) const { return values_.contains(key); }

  // The reference lasts until the next call.
  template <class Make>
  const Value& find_or(const Key& key, Make make) {
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    const auto& [stored_key, value] = *values_.emplace(key, make()).first;
    if (keys_.size() < capacity_) {
      keys_.push_back(&stored_key);
    } else {
      values_.erase(values_.find(*std::exchange(keys_[random_() % capacity_], &stored_key)));
    }
    return value;
  }

 private:
  std::size_t capacity_;
  std::unordered_map<Key, Value, Hash> values_;
  std::vector<const Key*> keys_;
  std::minstd_rand random_;
};

}  // namespace fundal
