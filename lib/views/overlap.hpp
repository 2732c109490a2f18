// Whether strided ranges share bytes. Interleaved sections of one array, such as ghost and interior cells, do not.
//
// The question is a bounded integer equation, hard in general, so the search gives up after a fixed effort. Sections of
// ordinary arrays take a few steps.
#pragma once

#include "views/strided_copy.hpp"

namespace fundal {

enum class Overlap { no, yes, unknown };

Overlap overlap(const StridedCopy& a, Side side_a, const StridedCopy& b, Side side_b);

// A summary of one side of a copy that rules out most overlaps in a few instructions. Its bytes lie within the span,
// and modulo the period within the shadow. The period tells blocks apart whose index comes first.
struct Footprint {
  Span span;
  int64_t run = 0;
  int64_t period = 0;  // divides every stride; 0 if there are none
  Span shadow;

  Footprint(const StridedCopy& copy, Side side);

  // To any divisor of the present one.
  void shorten_period(int64_t divisor) {
    period = divisor;
    const int64_t phase = span.begin % divisor;
    shadow = phase + run <= period ? Span{phase, phase + run} : Span{0, period};
  }
};

// Gives both their common period, so that later comparisons find it ready. False if that is too short to be of use.
bool share_period(Footprint& a, Footprint& b);

inline bool may_overlap(Footprint& a, Footprint& b) {
  if (!a.span.overlaps(b.span)) return false;
  if ((a.period != b.period || a.period == 0) && !share_period(a, b)) return true;
  return a.shadow.overlaps(b.shadow);
}

// Refuses a copy that would write a byte twice.
void require_distinct_destination(const StridedCopy& copy);

}  // namespace fundal
