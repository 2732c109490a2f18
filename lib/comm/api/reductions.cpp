#include "comm/api/edge.hpp"
#include "comm/calls/global_reduction.hpp"

using namespace fundal;
using namespace fundal::mpi;

namespace {

// By way of ordinary memory, so that the call waits even if `result` is pinned.
void reduce_to_host(void* result, int op, const View* array, const View* times, bool is_dot, fundal_type type,
                    MPI_Comm comm, fundal_stream stream) {
  int64_t number = 0;
  std::size_t bytes = 0;
  reduce_globally(*Comm::of(comm), {stream}, [&](Submission& call) {
    call.services().locator.require_host_memory(Span::at(&required(static_cast<std::byte*>(result), "result"), 1),
                                                "result");
    const Operand values = call.source(required(array, is_dot ? "a" : "array"), type, is_dot ? "array a" : "array");
    const Operand factors = is_dot ? call.source(required(times, "b"), type, "array b") : Operand{};
    if (is_dot && !same_shape(*array, *times)) {
      fail(FUNDAL_ERR_SHAPE_MISMATCH, "a has shape {} and b {}", shape_text(*array), shape_text(*times));
    }
    const fundal_type type_of_result = result_type(op, type);
    bytes = static_cast<std::size_t>(reducible_type(type_of_result, false).number_bytes);
    const Operand scalar{{}, dense_view(&number, bytes, 0, nullptr), type_of_result};
    return Reduction(call, scalar, values, op, {.times = is_dot ? &factors : nullptr});
  });
  std::memcpy(result, &number, bytes);
}

void reduce_into(const fundal_global_reduction* given, MPI_Comm comm, Ordering ordering) {
  reduce_globally(*Comm::of(comm), ordering, [&](Submission& call) {
    const fundal_global_reduction& reduction = required(given, "reduction");
    const Operand dst = call.destination(reduction.dst, reduction.dst_type, "destination");
    const Operand src = call.source(reduction.src, reduction.src_type, "source");
    if (reduction.keep_count < 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "keep_count={} is negative", reduction.keep_count);
    if (reduction.lower_count != 0 && reduction.lower_count != reduction.keep_count) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "lower must have an integer for each of the {} entries of keep",
           reduction.keep_count);
    }
    const auto kept = static_cast<std::size_t>(reduction.keep_count);
    const std::vector<int64_t> origin(std::min<std::size_t>(kept, FUNDAL_MAX_RANK));
    // A source that has only some of the results must say which, unless it has none.
    ReductionOptions options;
    if (is_empty(src.view)) options.lower = origin;
    if (kept > 0) options.keep = {&required(reduction.keep, "keep"), kept};
    if (reduction.lower_count != 0) options.lower = {&required(reduction.lower, "lower"), kept};
    Operand factors;
    if (reduction.times != nullptr) {
      factors = call.source(*reduction.times, reduction.src_type, "array of factors");
      options.times = &factors;
    }
    return Reduction(call, dst, src, reduction.op, options);
  });
}

}  // namespace

fundal_status fundal_global_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                                   MPI_Comm comm, fundal_stream stream) {
  return with_mpi(__func__, [&] { reduce_to_host(result, reduction, array, nullptr, false, type, comm, stream); });
}

fundal_status fundal_global_reduce_f(void* result, int reduction, const fundal_view* array, fundal_type type,
                                     MPI_Fint comm, fundal_stream stream) {
  return with_mpi(__func__,
                  [&] { reduce_to_host(result, reduction, array, nullptr, false, type, MPI_Comm_f2c(comm), stream); });
}

fundal_status fundal_global_dot(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                                MPI_Comm comm, fundal_stream stream) {
  return with_mpi(__func__, [&] { reduce_to_host(result, FUNDAL_OP_SUM, a, b, true, type, comm, stream); });
}

fundal_status fundal_global_dot_f(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                                  MPI_Fint comm, fundal_stream stream) {
  return with_mpi(__func__,
                  [&] { reduce_to_host(result, FUNDAL_OP_SUM, a, b, true, type, MPI_Comm_f2c(comm), stream); });
}

fundal_status fundal_global_reduce_into(const fundal_global_reduction* reduction, MPI_Comm comm, unsigned flags,
                                        fundal_stream stream) {
  return with_mpi(__func__, [&] { reduce_into(reduction, comm, {stream, flags}); });
}

fundal_status fundal_global_reduce_into_f(const fundal_global_reduction* reduction, MPI_Fint comm, unsigned flags,
                                          fundal_stream stream) {
  return with_mpi(__func__, [&] { reduce_into(reduction, MPI_Comm_f2c(comm), {stream, flags}); });
}
