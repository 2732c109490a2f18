// Finds the word of a large struct that holds an address, for one address after another, without reading it all each
// time.
#pragma once

#include <optional>
#include <unordered_map>

#include "objects/words.hpp"

namespace fundal {

class SiteFinder {
 public:
  explicit SiteFinder(Span owner);

  // One of the sites that hold the address now.
  std::optional<int64_t> find(int64_t address);

 private:
  std::optional<int64_t> search_outwards(int64_t address);

  Span words_;
  int64_t latest_;
  int64_t bytes_searched_ = 0;                  // since the index was made
  std::unordered_map<int64_t, int64_t> index_;  // from value to site; the program may have changed the struct since
};

}  // namespace fundal
