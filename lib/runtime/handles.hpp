// The opaque handles of the C interface. They are numbers that are never reused, so a stale one is always recognised.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace fundal {

// Shared by all kinds of handle, so that one kind is never mistaken for another.
inline std::atomic<int64_t> last_handle{0xF0000};

template <class Handle, class Value>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle add(Value value) {
    const int64_t number = last_handle += 8;
    const std::scoped_lock lock(mutex_);
    values_.emplace(number, std::move(value));
    return reinterpret_cast<Handle>(pointer_to(number));
  }

  Value get(Handle handle) {
    const std::scoped_lock lock(mutex_);
    return find(handle)->second;
  }

  Value remove(Handle handle) {
    const std::scoped_lock lock(mutex_);
    return std::move(values_.extract(find(handle)).mapped());
  }

  template <class Test>
  std::optional<Value> find_if(Test test) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [number, value] : values_) {
      if (test(value)) return value;
    }
    return std::nullopt;
  }

  template <class Test>
  void remove_if(Test test) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(values_, [&](const auto& entry) { return test(entry.second); });
  }

 private:
  auto find(Handle handle) {
    const auto found = values_.find(address_of(handle));
    if (found != values_.end()) return found;
    if (handle == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} is null: it has not been created", kind_);
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} {} has been destroyed, or was never created", kind_,
         address_text(handle));
  }

  const char* kind_;
  std::mutex mutex_;
  std::unordered_map<int64_t, Value> values_;
};

}  // namespace fundal
