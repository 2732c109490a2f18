#include "api/guard.hpp"
#include "runtime/growable.hpp"

using namespace fundal;

fundal_status fundal_alloc(void** ptr, size_t bytes, const fundal_alloc_options* options) {
  if (ptr != nullptr) *ptr = nullptr;
  return guarded(__func__, [&](Runtime& runtime) {
    void*& result = required(ptr, "ptr");
    result = runtime.allocator.allocate(runtime.request(bytes, options));
  });
}

fundal_status fundal_replace(void** ptr, size_t bytes, const fundal_alloc_options* options) {
  return guarded(__func__, [&](Runtime& runtime) {
    void*& block = required(ptr, "ptr");
    View array = byte_view(block, 0);
    const Cleanup hand_over([&] { block = array.data; });
    runtime.arrays.replace(array, runtime.request(bytes, options));
  });
}

fundal_status fundal_resize(fundal_view* array, const int64_t* old_lower, const int64_t* lower, const int64_t* upper,
                            const void* element, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.resizer.resize(required(array, "array"), old_lower, lower, upper, element, runtime.streams.find(stream));
    if (lower != nullptr) runtime.arrays.remember_lower_bounds(*array, lower);
  });
}

fundal_status fundal_free(void* ptr) {
  if (ptr == nullptr) return FUNDAL_SUCCESS;
  return guarded<true>(__func__, [&](Runtime& runtime) { runtime.allocator.free(ptr, std::nullopt); });
}

fundal_status fundal_free_on(void* ptr, fundal_stream stream) {
  if (ptr == nullptr) return FUNDAL_SUCCESS;
  return guarded<true>(__func__, [&](Runtime& runtime) { runtime.allocator.free(ptr, runtime.streams.find(stream)); });
}

fundal_status fundal_pin(void* host, size_t bytes) {
  return guarded(__func__, [&](Runtime& runtime) {
    const View range = byte_view(host, bytes);
    validate(range, "range");
    if (bytes == 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the range at {} is empty", address_text(host));
    runtime.pins.pin(runtime.device_choice.current(), host, byte_count(range));
  });
}

fundal_status fundal_unpin(void* host) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.pins.unpin(host); });
}

fundal_status fundal_pool_trim() {
  return guarded(__func__, [](Runtime& runtime) { runtime.allocator.trim(); });
}

fundal_status fundal_get_stats(int device, fundal_stats* stats) {
  return guarded(__func__, [&](Runtime& runtime) {
    const int chosen = device == FUNDAL_ALL_DEVICES ? device : runtime.resolve_device(device);
    const Registry::Counts counts = runtime.registry.counts(chosen);
    const Pool::Usage usage = runtime.pools.usage(chosen);
    write_growable(stats,
                   {0, counts.allocs, counts.bytes, counts.peak_bytes, usage.reserved, usage.slabs_acquired,
                    runtime.executor.lanes().bytes()},
                   "fundal_stats");
  });
}

fundal_status fundal_set_registry_policy(const char* policy) {
  return guarded(__func__,
                 [&](Runtime& runtime) { runtime.policy = parse_registry_policy(&required(policy, "policy")); });
}

fundal_status fundal_check() {
  return guarded(__func__, [](Runtime& runtime) { runtime.allocator.check(); });
}
