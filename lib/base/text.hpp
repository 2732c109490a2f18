// Building messages.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace fundal {

// Out of line, so that fmt's implementation is compiled once.
std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void fail(fundal_status status, fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  throw Error(status, format_packed(pattern, fmt::make_format_args(arguments...)));
}

// Users' text as one line of valid UTF-8: control characters and stray bytes become \xNN.
std::string printable(std::string_view raw);

std::string in_quotes(std::string_view raw);

// The start of a label, quoted; enough to recognise it in a message.
std::string label_text(std::string_view label);

// ` (array "u")`, or nothing without a label.
std::string label_suffix(std::string_view label);

// The same error, naming the array that it is about, if that has a label.
Error with_label(const Error& error, std::string_view label);

// "0x00007F3A5C000000"
std::string address_text(const void* address);

// "1.5 GiB"
std::string size_text(std::int64_t bytes);

// "[4,3,2]"
template <class Integer>
std::string list_text(std::span<const Integer> values) {
  std::string result = "[";
  for (const Integer value : values) result += text("{}{}", result.size() > 1 ? "," : "", value);
  return result + "]";
}

}  // namespace fundal
