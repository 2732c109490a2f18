// The one exception type. lib/api turns it into a status and a message.
#pragma once

#include <cstring>
#include <new>
#include <stdexcept>
#include <string>

#include "fundal.h"

namespace fundal {

class Error : public std::runtime_error {
 public:
  Error(fundal_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] fundal_status status() const { return status_; }

 private:
  fundal_status status_;
};

struct Failure {
  fundal_status status;
  const char* detail;
};

// Call it from a catch block, whose end is also that of the detail. It allocates nothing.
inline Failure current_failure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return {error.status(), error.what()};
  } catch (const std::bad_alloc&) {
    return {FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "working memory not allocated: the host is out of memory"};
  } catch (const std::exception& error) {
    return {FUNDAL_ERR_BACKEND, error.what()};
  } catch (...) {
    return {FUNDAL_ERR_BACKEND, "an unknown exception"};
  }
}

// A message is "call: detail".
inline const char* detail_of(const char* message) {
  const char* const separator = std::strstr(message, ": ");
  return separator != nullptr ? separator + 2 : message;
}

}  // namespace fundal
