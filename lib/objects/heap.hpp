// The host's side of the heaps that kernels allocate from. include/fundal_heap.h has the layout and the algorithm.
#pragma once

#include "runtime/runtime.hpp"

namespace fundal {

fundal_heap create_heap(Runtime& runtime, std::size_t bytes, const fundal_alloc_options* options);
fundal_heap_stats heap_stats(Runtime& runtime, fundal_heap heap);
void reset_heap(Runtime& runtime, fundal_heap heap);
void destroy_heap(Runtime& runtime, fundal_heap heap);

}  // namespace fundal
