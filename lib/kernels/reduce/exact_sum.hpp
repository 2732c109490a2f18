// The host's end of an exact sum: adding up the blocks' results, and rounding once.
#pragma once

#include "fundal_bindings.h"
#include "kernels/reduce/sum_kernel.hpp"

namespace fundal {

// The words of the total are its digits, and then a count for each Special.
void add_partial_sums(fundal_partial& total, std::span<const PartialSum> partials);

// To the nearest value of that type, with ties to even. The result is exact as a double. Needs DefaultFloats.
double rounded_sum(fundal_partial total, Number number);

}  // namespace fundal
