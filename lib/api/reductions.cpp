#include "api/guard.hpp"

using namespace fundal;

namespace {

void* on_host(Runtime& runtime, void* result) {
  runtime.locator.require_host_memory(Span::at(&required(static_cast<std::byte*>(result), "result"), 1), "result");
  return result;
}

}  // namespace

fundal_status fundal_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                            fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    void* const target = on_host(runtime, result);
    const fundal_partial partial =
        runtime.reducer.reduce(reduction, required(array, "array"), type, runtime.streams.find(stream));
    Reducer::finish(target, reduction, partial, type);
  });
}

fundal_status fundal_dot(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                         fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    void* const target = on_host(runtime, result);
    const fundal_partial partial =
        runtime.reducer.dot(required(a, "a"), required(b, "b"), type, runtime.streams.find(stream));
    Reducer::finish(target, FUNDAL_REDUCE_SUM, partial, type);
  });
}

fundal_status fundal_find(int64_t* position, int what, const fundal_view* array, fundal_type type,
                          fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    on_host(runtime, position);
    runtime.reducer.find(position, what, required(array, "array"), type, runtime.streams.find(stream));
  });
}

fundal_status fundal_reduce_partly(fundal_partial* partial, int reduction, const fundal_view* array, fundal_type type,
                                   fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_partial& result = required(partial, "partial");
    result = runtime.reducer.reduce(reduction, required(array, "array"), type, runtime.streams.find(stream));
  });
}

fundal_status fundal_reduce_finish(void* result, int reduction, const fundal_partial* partial, fundal_type type) {
  return guarded(__func__, [&](Runtime& runtime) {
    Reducer::finish(on_host(runtime, result), reduction, required(partial, "partial"), type);
  });
}
