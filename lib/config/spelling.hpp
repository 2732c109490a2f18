// Noticing environment variables that were meant to be ours.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace fundal {

// A warning about a variable's name, unless it is one of the `known` or plainly not meant to be.
std::optional<std::string> misspelling(std::string_view name, std::span<const std::string> known);

}  // namespace fundal
