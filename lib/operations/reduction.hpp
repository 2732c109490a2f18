// The arguments of a reduction, and their checks. Reducer carries it out.
#pragma once

#include "operations/submission.hpp"

namespace fundal {

struct ReductionOptions {
  std::span<const int> keep = {};  // the axes of the source that the destination has, from 0
  const Operand* times = nullptr;

  // For each kept axis, the position in the destination of the source's first element, from 0. With it, the destination
  // may be larger than the source's box, and its other elements are reductions of nothing.
  std::span<const int64_t> lower = {};
};

struct Reduction {
  // Refuses bad arguments, and what a capture could not record. It does no work.
  Reduction(const Submission& call, const Operand& destination, const Operand& source, int operation,
            ReductionOptions options = {});

  Operand dst;
  Operand src;
  std::optional<Operand> times;  // none for an empty source
  bool has_factors;
  int op;
  ElementType type;  // of the source
  PerAxis<int> keep;
  PerAxis<int64_t> lower;
};

// Refuses types that have no order.
ElementType reducible_type(fundal_type type, bool must_be_real);

// The type of the results, for an op and a source that Reduction accepts.
fundal_type result_type(int op, fundal_type source);

}  // namespace fundal
