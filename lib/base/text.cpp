#define FMT_HEADER_ONLY 1
#include "base/text.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace fundal {
namespace {

// The length of the well-formed, visible UTF-8 character that `raw` begins with, or 0.
std::size_t visible_length(std::string_view raw) {
  const auto lead = static_cast<unsigned char>(raw[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;

  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > raw.size()) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (const char next : raw.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80U) return 0;
    code = code << 6U | (byte & 0x3FU);
  }
  constexpr std::array<unsigned, 5> smallest{0, 0, 0xA0, 0x800, 0x10000};  // also rules out the C1 controls
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool line_break = code == 0x2028 || code == 0x2029;
  return code >= smallest.at(length) && code <= 0x10FFFF && !surrogate && !line_break ? length : 0;
}

}  // namespace

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string printable(std::string_view raw) {
  std::string result;
  while (!raw.empty()) {
    const std::size_t length = visible_length(raw);
    if (length > 0) {
      result += raw.substr(0, length);
    } else {
      result += text("\\x{:02X}", unsigned{static_cast<unsigned char>(raw[0])});
    }
    raw.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string in_quotes(std::string_view raw) { return '"' + printable(raw) + '"'; }

std::string label_text(std::string_view label) { return in_quotes(label.substr(0, 256)); }

std::string label_suffix(std::string_view label) { return label.empty() ? "" : text(" (array {})", label_text(label)); }

Error with_label(const Error& error, std::string_view label) {
  return {error.status(), error.what() + label_suffix(label)};
}

std::string address_text(const void* address) { return text("0x{:016X}", reinterpret_cast<std::uintptr_t>(address)); }

std::string size_text(std::int64_t bytes) {
  if (bytes < 1024) return text("{} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const auto unit = (static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(bytes))) - 1) / 10;
  return text("{:.4g} {}", static_cast<double>(bytes) / static_cast<double>(std::int64_t{1} << (10 * unit)),
              units.at(unit - 1));
}

}  // namespace fundal
