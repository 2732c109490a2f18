// The rules of FUNDAL's interface for allocating over, and freeing, a pointer that may be wrong.
#pragma once

#include "runtime/runtime.hpp"

namespace fundal {

struct Caller {
  const char* name;
  bool has_status;
};

// See fundal_alloc_checked.
void allocate_array(Runtime& runtime, View& array, const int64_t* lower, const int64_t* upper, const View* initial,
                    const fundal_alloc_options* options, Caller caller);

// See fundal_free_checked.
void free_array(Runtime& runtime, View& array, int device, OptionalStream stream, Caller caller);

// See fundal_releasable_checked.
void require_releasable(Runtime& runtime, const View& host);

// See fundal_reorder_checked.
View swapped(const View& view, std::span<const int> dimensions);

}  // namespace fundal
