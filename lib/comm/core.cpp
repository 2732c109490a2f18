#include "comm/core.hpp"

#include "base/required.hpp"
#include "views/overlap.hpp"

namespace fundal::mpi {

void check(fundal_status status) {
  if (status == FUNDAL_SUCCESS) return;
  // The message begins with the name of a call that the user has not made.
  throw Error(status, detail_of(fundal_last_error()));
}

std::optional<Error> failure_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    return Error(failure.status, failure.detail);
  }
}

Buffer allocate_buffer(int64_t bytes, int space, int device) {
  const fundal_alloc_options options{sizeof options, device, space, nullptr, "exchange buffer"};
  void* block = nullptr;
  check(fundal_alloc(&block, static_cast<std::size_t>(bytes), &options));
  return {static_cast<std::byte*>(block), fundal_free};
}

Array resolved(const View* view, fundal_type type, const char* role) {
  Array array{required(view, role), {}, type};
  validate(array.view, role);
  if (type != FUNDAL_TYPE_OTHER) checked_type(array.view, type, role);
  check(fundal_resolve(&array.view, &array.residence));
  return array;
}

Array resolved_destination(const View* view, fundal_type type, const char* role) {
  const Array array = resolved(view, type, role);
  if (!is_empty(array.view)) require_distinct_destination(simplified(array.view, array.view));
  return array;
}

}  // namespace fundal::mpi
