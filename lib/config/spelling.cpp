#include "config/spelling.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace fundal {
namespace {

constexpr std::string_view kPrefix = "FUNDAL_";

// Module systems and build scripts set such variables for every package.
constexpr std::array kOthersEndings{"ROOT", "DIR", "DIRS",    "HOME",  "PATH", "PREFIX", "VERSION", "LIB",
                                    "LIBS", "INC", "INCLUDE", "FLAGS", "BIN",  "BASE",   "SRC",     "URL"};

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t k = 1; k < row.size(); ++k) {
      const std::size_t replaced = std::exchange(diagonal, row[k]) + (letter == b[k - 1] ? 0 : 1);
      row[k] = std::min({replaced, row[k] + 1, row[k - 1] + 1});
    }
  }
  return row.back();
}

// Leaving letters out, as in FUNDAL_LIMIT, or adding some, as in FUNDAL_NUM_THREADS, counts for little.
double unlikeness(std::string_view a, std::string_view b) {
  const auto surplus = static_cast<double>(std::max(a.size(), b.size()) - std::min(a.size(), b.size()));
  return static_cast<double>(edit_distance(a, b)) - 0.9 * surplus;
}

}  // namespace

std::optional<std::string> misspelling(std::string_view name, std::span<const std::string> known) {
  std::string upper(name.substr(0, 64));
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  if (upper.starts_with("LIB")) upper.erase(0, 3);
  if (edit_distance(upper.substr(0, kPrefix.size()), kPrefix) > 2 || std::ranges::find(known, name) != known.end()) {
    return std::nullopt;
  }

  const std::string& nearest =
      *std::ranges::min_element(known, {}, [&](const std::string& other) { return unlikeness(upper, other); });
  const bool is_slip = edit_distance(upper, nearest) <= 2;
  const bool is_others =
      std::ranges::any_of(kOthersEndings, [&](const char* ending) { return upper.ends_with(ending); });
  if (is_others || !(is_slip || upper.starts_with(kPrefix))) return std::nullopt;
  constexpr double kMostUnlikeness = 2.5;
  return text("{} is not a setting and is ignored; {}", printable(name),
              is_slip || unlikeness(upper, nearest) < kMostUnlikeness ? text("did you mean {}?", nearest)
                                                                      : "fundal-info lists them");
}

}  // namespace fundal
