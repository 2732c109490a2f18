// Replacing and freeing arrays, with the rules of FUNDAL's interface for a pointer that may be wrong.
#pragma once

#include <array>
#include <mutex>
#include <unordered_map>
#include <variant>

#include "operations/copier.hpp"

namespace fundal {

struct Caller {
  const char* name;
  bool has_status;
};

class Arrays {
 public:
  Arrays(Registry& registry, AddressTable& table, Allocator& allocator, Locator& locator, Copier& copier,
         const std::atomic<RegistryPolicy>& policy)
      : registry_(registry),
        table_(table),
        allocator_(allocator),
        locator_(locator),
        copier_(copier),
        policy_(policy) {}

  // See fundal_replace. Only `data` of the array is needed, unless there are `initial` values.
  void replace(View& array, Request request, const View* initial = nullptr, bool old_is_source = false);

  // See fundal_alloc_checked. The request's size is worked out here.
  void allocate(View& array, const int64_t* lower, const int64_t* upper, const View* initial, Request request,
                Caller caller);

  // See fundal_free_checked.
  void free(View& array, int device, OptionalStream stream, Caller caller);

  // See fundal_recall_lower_bounds. Only those of a block with no elements are kept.
  void remember_lower_bounds(const View& array, const int64_t* lower);
  void recall_lower_bounds(const View& array, int64_t* lower);

  // See fundal_releasable_checked.
  void require_releasable(const View& host);

  // The block that the array is the whole of; otherwise why it is not one.
  std::variant<LiveRange, std::string> whole_block(const View& array);

 private:
  struct EmptyArray {
    int64_t serial;
    std::array<int64_t, FUNDAL_MAX_RANK> lower;
  };

  void judge(Caller caller, bool refuse_under_warn, const Error& misuse, std::string_view outcome);
  void release(void*& block, OptionalStream stream);

  Registry& registry_;
  AddressTable& table_;
  Allocator& allocator_;
  Locator& locator_;
  Copier& copier_;
  const std::atomic<RegistryPolicy>& policy_;
  std::mutex empty_arrays_mutex_;
  std::unordered_map<const void*, EmptyArray> empty_arrays_;  // an entry serves each block in turn at its address
};

}  // namespace fundal
