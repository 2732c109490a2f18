// Gathers and scatters. The work is done where the indexed array lives; the other, the listed one, goes there if need
// be.
#pragma once

#include "operations/submission.hpp"

namespace fundal {

class Index;

// A list of positions, and the axis that they are on.
struct Positions {
  Index& index;
  int axis;
};

void gather(Submission& call, const Operand& dst, const Operand& src, Positions positions);
void scatter(Submission& call, const Operand& dst, const Operand& src, Positions positions, int op);

// Does as much of a gather as leaves the source as it was, and takes the memory for the rest, which it returns.
using Remainder = std::function<void()>;
Remainder prepare_gather(Submission& call, const Operand& dst, const Operand& src, Positions positions);

}  // namespace fundal
