// Positions of extremes and of values that are not finite. See fundal_find.
#pragma once

#include "operations/submission.hpp"

namespace fundal {

// Waits for the result.
void find_position(Submission& call, int64_t* position, int what, const Operand& array);

}  // namespace fundal
