// A fill as a series of copies, each from what the earlier ones have written.
#pragma once

#include <vector>

#include "views/strided_copy.hpp"

namespace fundal {

// Spreads the first `filled` bytes of a destination, a whole number of elements, over all of it.
std::vector<StridedCopy> replication_steps(const StridedCopy& target, int64_t filled);

}  // namespace fundal
