// A reduction over the arrays of all ranks. The ranks combine its unrounded words, so the bits do not depend on the
// split.
#pragma once

#include "comm/member.hpp"
#include "operations/reduction.hpp"

namespace fundal::mpi {

// Collective. `make` finds the rank's arrays, and may refuse them.
void reduce_globally(Comm& comm, Ordering ordering, const std::function<Reduction(Submission&)>& make);

}  // namespace fundal::mpi
