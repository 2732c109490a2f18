#include "api/guard.hpp"
#include "runtime/growable.hpp"

using namespace fundal;

fundal_status fundal_heap_create(fundal_heap* heap, size_t bytes, const fundal_alloc_options* options) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_heap& result = required(heap, "heap");
    result = runtime.heaps.create(runtime.request(bytes, options, Purpose::heap));
  });
}

fundal_status fundal_heap_get_stats(fundal_heap heap, fundal_heap_stats* stats) {
  return guarded(__func__,
                 [&](Runtime& runtime) { write_growable(stats, runtime.heaps.stats(heap), "fundal_heap_stats"); });
}

fundal_status fundal_heap_reset(fundal_heap heap) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.heaps.reset(heap); });
}

fundal_status fundal_heap_destroy(fundal_heap heap) {
  if (heap == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.heaps.destroy(heap); });
}
