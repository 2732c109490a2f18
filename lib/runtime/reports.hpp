// What the library tells people about itself.
#pragma once

#include <string>
#include <vector>

#include "backend/selection.hpp"
#include "memory/registry.hpp"

namespace fundal {

std::vector<std::string> allocation_report(Registry& registry);
std::vector<std::string> description(const Selection& selection, const Settings& settings, int copy_threads);

}  // namespace fundal
