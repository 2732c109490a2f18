#include "api/guard.hpp"

using namespace fundal;

namespace {

bool has(unsigned flags, unsigned flag) { return (flags & flag) != 0; }

template <bool kIsFree = false, class Body>
fundal_status with_flags(const char* call, unsigned flags, Body body) {
  return guarded<kIsFree>(call, [&](Runtime& runtime) {
    require_flags(flags, FUNDAL_CALL_HAS_STATUS | FUNDAL_CALL_DST_ON_DEVICE | FUNDAL_CALL_SRC_ON_DEVICE |
                             FUNDAL_CALL_LOOSE_SHAPE | FUNDAL_CALL_SWAP);
    body(runtime);
  });
}

}  // namespace

int32_t fundal_mydev = 0;
int32_t fundal_myhos = 0;
int32_t fundal_devtype = 0;
int32_t fundal_devs_number = 0;
int64_t fundal_dev_memory_avail = 0;
int64_t fundal_dev_memory_total = 0;
int32_t fundal_local_comm = 0;

void fundal_follow_mydev(int on) { follow_mydev(on != 0); }

fundal_status fundal_alloc_checked(fundal_view* array, const int64_t* lower, const int64_t* upper,
                                   const fundal_view* initial, const fundal_alloc_options* options, const char* call,
                                   unsigned flags) {
  const Caller caller{name_or(call, __func__), has(flags, FUNDAL_CALL_HAS_STATUS)};
  return with_flags(caller.name, flags, [&](Runtime& runtime) {
    const Request request = runtime.request(0, options);
    runtime.arrays.allocate(required(array, "array"), lower, upper, initial, request, caller);
  });
}

fundal_status fundal_free_checked(fundal_view* array, int device, fundal_stream stream, const char* call,
                                  unsigned flags) {
  const Caller caller{name_or(call, __func__), has(flags, FUNDAL_CALL_HAS_STATUS)};
  return with_flags<true>(caller.name, flags, [&](Runtime& runtime) {
    runtime.arrays.free(required(array, "array"), device, runtime.streams.find(stream), caller);
  });
}

fundal_status fundal_recall_lower_bounds(const fundal_view* array, int64_t* lower) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.arrays.recall_lower_bounds(required(array, "array"), &required(lower, "lower"));
  });
}

fundal_status fundal_copy_checked(const fundal_view* dst, const fundal_view* src, fundal_stream stream,
                                  const char* call, unsigned flags) {
  return with_flags(name_or(call, __func__), flags, [&](Runtime& runtime) {
    const CopyRules rules{has(flags, FUNDAL_CALL_LOOSE_SHAPE) ? ShapeRule::loose : ShapeRule::equal,
                          has(flags, FUNDAL_CALL_DST_ON_DEVICE), has(flags, FUNDAL_CALL_SRC_ON_DEVICE)};
    runtime.copier.copy(required(dst, "dst"), required(src, "src"), runtime.streams.find(stream), rules);
  });
}

fundal_status fundal_reorder_checked(fundal_view* view, const int* axes, int count, const char* call, unsigned flags) {
  return with_flags(name_or(call, __func__), flags, [&](Runtime& runtime) {
    View& source = required(view, "view");
    try {
      validate(source, "array");
      const std::span<const int> order =
          count > 0 ? std::span(&required(axes, "axes"), static_cast<std::size_t>(count)) : std::span<const int>();
      source = has(flags, FUNDAL_CALL_SWAP) ? swapped(source, order) : permuted(source, order, 1);
    } catch (const Error& error) {
      runtime.locator.rethrow_with_labels(error, nullptr, &source);
    }
  });
}

fundal_status fundal_contiguous_checked(const fundal_view* view, const char* call) {
  return guarded(name_or(call, __func__), [&](Runtime&) {
    validate(required(view, "view"), "array");
    require_contiguous(*view);
  });
}

fundal_status fundal_releasable_checked(const fundal_view* view, const char* call) {
  return guarded(name_or(call, __func__),
                 [&](Runtime& runtime) { runtime.arrays.require_releasable(required(view, "view")); });
}
