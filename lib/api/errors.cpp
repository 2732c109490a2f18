#include <array>
#include <cstdio>
#include <cstring>
#include <new>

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
  try {
    throw;
  } catch (const Error& error) {
    return record(error.status(), call, error.what());
  } catch (const std::bad_alloc&) {
    return record(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, call, "working memory not allocated: the host is out of memory");
  } catch (const std::exception& error) {
    return record(FUNDAL_ERR_BACKEND, call, error.what());
  } catch (...) {
    return record(FUNDAL_ERR_BACKEND, call, "an unknown exception");
  }
}

}  // namespace fundal

const char* fundal_last_error() { return fundal::last_error.data(); }

fundal_status fundal_raise(fundal_status status, const char* call, const char* detail) {
  if (detail == nullptr) {
    const char* const separator = std::strstr(fundal_last_error(), ": ");
    detail = separator != nullptr ? separator + 2 : fundal_last_error();
  }
  return fundal::record(status, fundal::name_or(call, __func__), detail);
}
