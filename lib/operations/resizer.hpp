// Giving an array new bounds while keeping its values. See fundal_resize.
#pragma once

#include "operations/arrays.hpp"

namespace fundal {

class Resizer {
 public:
  Resizer(Waits& waits, Pools& pools, Registry& registry, Allocator& allocator, Locator& locator, Copier& copier,
          Arrays& arrays)
      : waits_(waits),
        pools_(pools),
        registry_(registry),
        allocator_(allocator),
        locator_(locator),
        copier_(copier),
        arrays_(arrays) {}

  void resize(View& array, const int64_t* old_lower, const int64_t* lower, const int64_t* upper, const void* element,
              OptionalStream stream);

 private:
  struct Job;

  Allocation checked_allocation(const View& array);
  void resize_through_host(View& array, Job job, const Error& shortage);
  void populate(const Job& job, const View& old);
  void restore(View& array, const View& saved, Request request);

  Waits& waits_;
  Pools& pools_;
  Registry& registry_;
  Allocator& allocator_;
  Locator& locator_;
  Copier& copier_;
  Arrays& arrays_;
};

}  // namespace fundal
