// The host's side of the heaps that kernels allocate from. include/fundal_heap.h has the layout and the algorithm.
#pragma once

#include "operations/copier.hpp"

namespace fundal {

class Heaps {
 public:
  Heaps(Waits& waits, Registry& registry, Allocator& allocator, Copier& copier)
      : waits_(waits), registry_(registry), allocator_(allocator), copier_(copier) {}

  fundal_heap create(Request request);
  fundal_heap_stats stats(fundal_heap heap);
  void reset(fundal_heap heap);
  void destroy(fundal_heap heap);

 private:
  LiveRange live_heap(fundal_heap heap);
  fundal_heap_state read_state(fundal_heap heap);
  void clear(fundal_heap heap, const fundal_heap_state& empty);

  Waits& waits_;
  Registry& registry_;
  Allocator& allocator_;
  Copier& copier_;
};

}  // namespace fundal
