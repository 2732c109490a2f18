// Whether strided ranges share bytes. Interleaved sections of one array, such as ghost and interior cells, do not.
//
// The question is a bounded integer equation, hard in general, so the search gives up after a fixed effort. Sections of
// ordinary arrays take a few steps.
#pragma once

#include "views/strided_copy.hpp"

namespace fundal {

enum class Overlap { no, yes, unknown };

Overlap overlap(const StridedCopy& a, Side side_a, const StridedCopy& b, Side side_b);

// The bytes of a view, in no particular order: a run at `low`, repeated along each step.
struct Footprint {
  struct Step {
    int64_t stride;  // positive
    int64_t extent;
  };

  int64_t low;
  int64_t run;
  std::span<const Step> steps;  // ascending
};

Overlap overlap(const Footprint& a, const Footprint& b);

// Refuses a copy that would write a byte twice.
void require_distinct_destination(const StridedCopy& copy);

}  // namespace fundal
