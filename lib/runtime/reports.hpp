// What the library tells people about itself.
#pragma once

#include <string>
#include <vector>

#include "runtime/runtime.hpp"

namespace fundal {

std::vector<std::string> allocation_report(Runtime& runtime);
std::vector<std::string> description(Runtime& runtime);

}  // namespace fundal
