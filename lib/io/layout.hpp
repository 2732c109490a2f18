// The dataset that the ranks' arrays make up.
#pragma once

#include "io/file.hpp"

namespace fundal::io {

struct Layout {
  Shape shape;
  std::vector<GlobalBox> boxes;  // by rank. If all ranks have the whole, only rank 0's counts, and the others are empty
};

// Collective. Refuses types that differ between ranks, and boxes that overlap or leave a hole.
Layout agreed_layout(const Ranks& ranks, const std::string& name, const Part& part, Element stored);

// Whether each rank can write its own box: it consists of whole blocks, in runs that are worth a write.
bool suits_direct_writes(const Layout& layout, const Blocks& blocks);

}  // namespace fundal::io
