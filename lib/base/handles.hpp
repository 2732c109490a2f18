// The opaque handles of the C interface. They are numbers that are never reused, so a stale one is always recognised.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace fundal {

// Shared by all kinds of handle in a library, so that one kind is never mistaken for another.
inline std::atomic<int64_t> last_handle{0xF0000};

template <class Handle>
Handle new_handle() {
  return reinterpret_cast<Handle>(pointer_to(last_handle += 8));
}

[[noreturn]] inline void refuse_handle(const void* handle, const char* kind) {
  if (handle == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} is null: it has not been created", kind);
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} {} has been destroyed, or was never created", kind, address_text(handle));
}

template <class Handle, class Value>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle add(Value value) {
    const auto handle = new_handle<Handle>();
    const std::scoped_lock lock(mutex_);
    values_.emplace(handle, std::move(value));
    return handle;
  }

  Value get(Handle handle) {
    const std::scoped_lock lock(mutex_);
    return find(handle)->second;
  }

  Value remove(Handle handle) {
    const std::scoped_lock lock(mutex_);
    return std::move(values_.extract(find(handle)).mapped());
  }

  bool contains(Handle handle) {
    const std::scoped_lock lock(mutex_);
    return values_.contains(handle);
  }

  bool is_empty() {
    const std::scoped_lock lock(mutex_);
    return values_.empty();
  }

 private:
  auto find(Handle handle) {
    const auto found = values_.find(handle);
    if (found == values_.end()) refuse_handle(handle, kind_);
    return found;
  }

  const char* kind_;
  std::mutex mutex_;
  std::unordered_map<Handle, Value> values_;
};

}  // namespace fundal
