// The permutations to time.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "support/resources.hpp"

namespace bench {

struct Shape {
  std::string name;
  int64_t element_bytes = 0;
  support::Extents extents;
  std::vector<int> perm;  // from 0

  [[nodiscard]] int64_t bytes() const;
};

// Reads a table such as shapes.csv, whose columns are found by their headings, below any title. A line that cannot be
// read throws, with its number.
std::vector<Shape> read_shapes(std::istream& file);

// Ranks 2 to 7, 1 to 16 bytes an element, odd and short extents.
enum class Sizes { large, mid };  // 100 to 200 MB; 1 to 32 MB, evenly on a logarithmic scale
std::vector<Shape> random_shapes(int count, unsigned seed, Sizes sizes = Sizes::large);

}  // namespace bench
