#include <array>
#include <cstdio>

#include "api/guard.hpp"

namespace fundal {
namespace {

// Not a std::string, which would be gone by the time that the program's static destructors call us.
using Message = std::array<char, 8192>;
thread_local Message last_error{};

fundal_status record(fundal_status status, const char* call, const char* detail) noexcept {
  Message message;
  static_cast<void>(std::snprintf(message.data(), message.size(), "%s: %s", call, detail));
  last_error = message;
  return status;
}

}  // namespace

fundal_status report_current_exception(const char* call) noexcept {
  const Failure failure = current_failure();
  return record(failure.status, call, failure.detail);
}

}  // namespace fundal

const char* fundal_last_error() { return fundal::last_error.data(); }

fundal_status fundal_raise(fundal_status status, const char* call, const char* detail) {
  if (detail == nullptr) detail = fundal::detail_of(fundal_last_error());
  return fundal::record(status, fundal::name_or(call, __func__), detail);
}

fundal_status fundal_print_last_error() {
  return std::fprintf(stderr, "FUNDAL error: %s\n", fundal_last_error()) < 0 ? FUNDAL_ERR_BACKEND : FUNDAL_SUCCESS;
}
