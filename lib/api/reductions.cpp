#include "api/guard.hpp"
#include "base/text.hpp"
#include "operations/search.hpp"

using namespace fundal;

namespace {

void require_host_result(Runtime& runtime, const Submission& call, void* result) {
  runtime.locator.require_host_memory(Span::at(&required(static_cast<std::byte*>(result), "result"), 1), "result");
  if (call.stream()) require_uncaptured(*call.stream(), "waiting for a result");
}

// By way of ordinary memory, so that the call waits even if `result` is pinned.
void reduce_to_host(Runtime& runtime, Submission& call, void* result, int op, const Operand& array,
                    const Operand* times) {
  require_host_result(runtime, call, result);
  const fundal_type type = result_type(op, array.type);
  const auto bytes = static_cast<std::size_t>(reducible_type(type, false).number_bytes);
  int64_t number = 0;
  const Operand scalar{{}, dense_view(&number, bytes, 0, nullptr), type};
  runtime.reducer.run(call, Reduction(call, scalar, array, op, {.times = times}));
  std::memcpy(result, &number, bytes);
}

}  // namespace

fundal_status fundal_reduce_into(const fundal_view* dst, fundal_type dst_type, const fundal_view* src,
                                 fundal_type src_type, int op, int keep_count, const int* keep,
                                 const fundal_view* times, fundal_stream stream) {
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    const Operand to = call.destination(required(dst, "dst"), dst_type, "destination");
    const Operand from = call.source(required(src, "src"), src_type, "source");
    if (keep_count < 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "keep_count={} is negative", keep_count);
    ReductionOptions options;
    if (keep_count > 0) options.keep = {&required(keep, "keep"), static_cast<std::size_t>(keep_count)};
    Operand factors;
    if (times != nullptr) options.times = &(factors = call.source(*times, src_type, "array of factors"));
    runtime.reducer.run(call, Reduction(call, to, from, op, options));
  });
}

fundal_status fundal_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                            fundal_stream stream) {
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    reduce_to_host(runtime, call, result, reduction, call.source(required(array, "array"), type, "array"), nullptr);
  });
}

fundal_status fundal_dot(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                         fundal_stream stream) {
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    const Operand first = call.source(required(a, "a"), type, "array a");
    const Operand second = call.source(required(b, "b"), type, "array b");
    if (!same_shape(*a, *b)) fail(FUNDAL_ERR_SHAPE_MISMATCH, "a has shape {} and b {}", shape_text(*a), shape_text(*b));
    reduce_to_host(runtime, call, result, FUNDAL_OP_SUM, first, &second);
  });
}

fundal_status fundal_find(int64_t* position, int what, const fundal_view* array, fundal_type type,
                          fundal_stream stream) {
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    require_host_result(runtime, call, position);
    find_position(call, position, what, call.source(required(array, "array"), type, "array"));
  });
}
