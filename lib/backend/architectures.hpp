// Whether a plugin has code that a GPU can run.
#pragma once

#include <cctype>
#include <sstream>
#include <string>

namespace fundal {

// `built` is a list such as "80-real 90" or "gfx90a:xnack- gfx942", and `gpu` a name such as "86" or "gfx90a:sramecc+".
// What the list does not say, as with "native", is taken to fit.
inline bool has_code_for(const std::string& built, const std::string& gpu) {
  const auto without_features = [](const std::string& name) { return name.substr(0, name.find(':')); };
  std::istringstream entries(built);
  for (std::string entry; entries >> entry;) {
    if (entry.starts_with("gfx")) {
      if (entry.ends_with("generic") || without_features(entry) == without_features(gpu)) return true;
      continue;
    }
    if (std::isdigit(static_cast<unsigned char>(entry.front())) == 0) return true;

    // Machine code runs on later GPUs of the same major version, and PTX on all later ones.
    std::size_t digits = 0;
    const int oldest = std::stoi(entry, &digits);
    const int actual = std::stoi(gpu);
    const std::string suffix = entry.substr(digits);
    const bool is_for_one_gpu = suffix.starts_with('a');
    const bool is_for_one_family = suffix.starts_with('f') || suffix == "-real";
    const int newest = is_for_one_gpu ? oldest : is_for_one_family ? oldest / 10 * 10 + 9 : actual;
    if (oldest <= actual && actual <= newest) return true;
  }
  return false;
}

}  // namespace fundal
