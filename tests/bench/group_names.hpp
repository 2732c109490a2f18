// The option --only, for a table of groups that have names.
#pragma once

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

namespace bench {

using GroupNames = std::set<std::string, std::less<>>;

// Each after a space.
std::string names_of(const auto& groups) {
  std::string names;
  for (const auto& group : groups) (names += ' ') += group.name;
  return names;
}

GroupNames chosen_groups(const auto& groups, const char* list_with_commas) {
  GroupNames chosen;
  std::istringstream names(list_with_commas);
  for (std::string name; std::getline(names, name, ',');) {
    if (std::ranges::none_of(groups, [&](const auto& group) { return group.name == name; }))
      throw std::invalid_argument("no group is called " + name);
    chosen.insert(name);
  }
  return chosen;
}

}  // namespace bench
