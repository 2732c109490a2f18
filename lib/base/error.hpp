// The one exception type. lib/api turns it into a status and a message.
#pragma once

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

}  // namespace fundal
