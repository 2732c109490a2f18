// Handles for the vendor's own objects. Several may stand for one object, and all die when its owner is destroyed.
#pragma once

#include <memory>
#include <unordered_set>

#include "base/brief_lock.hpp"
#include "base/handles.hpp"

namespace fundal {

template <class Handle, class Facts>
class NativeHandles {
 public:
  struct Entry {
    void* native;
    bool is_owner;   // this handle
    bool has_owner;  // any handle of the object
    Facts facts;
  };

  explicit NativeHandles(const char* kind) : kind_(kind) {}

  // An object that has an owner keeps the facts known of it.
  Handle add(void* native, bool is_owner, Facts facts) {
    const auto handle = new_handle<Handle>();
    const std::scoped_lock lock(mutex_);
    const auto known = owned_.find(native);
    const auto object = known != owned_.end() ? known->second : std::make_shared<Object>(Object{native, facts});
    if (is_owner) owned_.emplace(native, object);
    object->has_owner = object->has_owner || is_owner;
    object->handles.insert(handle);
    handles_.emplace(handle, Reference{object, is_owner});
    return handle;
  }

  Entry get(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const Reference& reference = find(handle);
    return {reference.object->native, reference.is_owner, reference.object->has_owner, reference.object->facts};
  }

  void set_facts(Handle handle, Facts facts) {
    const std::scoped_lock lock(mutex_);
    find(handle).object->facts = facts;
  }

  void remove(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const Reference reference = find(handle);
    if (reference.is_owner) {
      for (const Handle other : reference.object->handles) handles_.erase(other);
      owned_.erase(reference.object->native);
    } else {
      reference.object->handles.erase(handle);
      handles_.erase(handle);
    }
  }

  bool is_empty() {
    const std::scoped_lock lock(mutex_);
    return handles_.empty();
  }

 private:
  struct Object {
    void* native;
    Facts facts;
    bool has_owner = false;
    std::unordered_set<Handle> handles = {};
  };

  struct Reference {
    std::shared_ptr<Object> object;
    bool is_owner;
  };

  const Reference& find(Handle handle) {
    const auto found = handles_.find(handle);
    if (found == handles_.end()) refuse_handle(handle, kind_);
    return found->second;
  }

  const char* kind_;
  BriefLock mutex_;
  std::unordered_map<Handle, Reference> handles_;
  std::unordered_map<void*, std::shared_ptr<Object>> owned_;
};

}  // namespace fundal
