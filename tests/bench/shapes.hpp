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

// Reads the format of shapes.csv. A line that cannot be read throws, with its number.
std::vector<Shape> read_shapes(std::istream& lines);

// Ranks 2 to 7, 1 to 16 bytes an element, odd and short extents, 100 to 200 MB.
std::vector<Shape> random_shapes(int count, unsigned seed);

}  // namespace bench
