#include "views/overlap.hpp"

#include <cstdlib>
#include <numeric>
#include <vector>

#include "base/text.hpp"

namespace fundal {
namespace {

constexpr int kMostSteps = 200'000;

// Looks for whole numbers 0 <= x[k] <= most[k] that put the sum of x[k] * step[k] in a given range.
class SumSearch {
 public:
  SumSearch() { terms_.reserve(2 * std::size_t{kMaxAxes}); }

  void add(int64_t step, int64_t most) {
    if (step == 0 || most == 0) return;
    const auto same = std::ranges::find(terms_, step, &Term::step);
    if (same == terms_.end()) {
      terms_.push_back({step, most});
    } else {
      same->most += most;
    }
  }

  Overlap reaches(int64_t low, int64_t high) {
    std::ranges::sort(terms_, {}, &Term::step);
    int64_t reach = 0;
    int64_t divisor = 0;
    for (Term& term : terms_) {
      term.reach_below = reach;
      reach += term.step * term.most;
      term.common_divisor = divisor = std::gcd(divisor, term.step);
    }
    if (search(terms_.size(), low, high)) return Overlap::yes;
    return steps_ > kMostSteps ? Overlap::unknown : Overlap::no;
  }

 private:
  struct Term {
    int64_t step;
    int64_t most;
    int64_t reach_below = 0;     // the largest sum of the smaller terms
    int64_t common_divisor = 0;  // of this step and the smaller ones
  };

  // Largest step first: where the smaller ones nest inside it, it has at most a few candidates.
  bool search(std::size_t count, int64_t low, int64_t high) {
    if (high < 0) return false;
    if (low <= 0) return true;
    if (count == 0) return false;
    const Term& term = terms_[count - 1];
    if (round_up(low, term.common_divisor) > high) return false;

    const int64_t last = std::min(term.most, high / term.step);
    for (int64_t x = ceil_div(std::max<int64_t>(low - term.reach_below, 0), term.step); x <= last; ++x) {
      if (++steps_ > kMostSteps) return false;
      if (search(count - 1, low - x * term.step, high - x * term.step)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;
  int steps_ = 0;
};

// Whether two runs meet whose highest differing index is on axis `top`. `below` is the reach of the faster axes.
Overlap runs_meet(const StridedCopy& copy, int top, int64_t below) {
  SumSearch search;
  for (int k = 0; k < top; ++k) search.add(copy.axes[k].dst_stride, 2 * (copy.axes[k].extent - 1));
  search.add(copy.axes[top].dst_stride, copy.axes[top].extent - 2);
  const int64_t coincide = below - copy.axes[top].dst_stride;
  return search.reaches(coincide - (copy.run_on(Side::dst) - 1), coincide + (copy.run_on(Side::dst) - 1));
}

}  // namespace

Overlap overlap(const StridedCopy& a, Side side_a, const StridedCopy& b, Side side_b) {
  const Span span_a = a.span(side_a);
  const Span span_b = b.span(side_b);
  if (!span_a.overlaps(span_b)) return Overlap::no;

  // Counting up from the lowest byte of one and down from the highest of the other makes every term positive.
  SumSearch search;
  for (const Axis& axis : a.axes) search.add(std::abs(axis.stride(side_a)), axis.extent - 1);
  for (const Axis& axis : b.axes) search.add(std::abs(axis.stride(side_b)), axis.extent - 1);
  const int64_t distance = span_b.end - 1 - span_a.begin;
  return search.reaches(distance - (a.run_on(side_a) - 1) - (b.run_on(side_b) - 1), distance);
}

Overlap overlap(const Footprint& a, const Footprint& b) {
  SumSearch search;
  int64_t distance = b.low + b.run - 1 - a.low;
  for (const Footprint::Step& step : a.steps) search.add(step.stride, step.extent - 1);
  for (const Footprint::Step& step : b.steps) {
    search.add(step.stride, step.extent - 1);
    distance += step.stride * (step.extent - 1);
  }
  return search.reaches(distance - (a.run - 1) - (b.run - 1), distance);
}

void require_distinct_destination(const StridedCopy& copy) {
  int64_t below = 0;
  for (int k = 0; k < copy.axes.size(); ++k) {
    const Axis& axis = copy.axes[k];
    const bool nested = axis.dst_stride >= below + copy.run_on(Side::dst);
    const Overlap found = nested ? Overlap::no : runs_meet(copy, k, below);
    if (found != Overlap::no) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT,
           "the destination {} itself, along the axis of extent {} and stride {} (a subscript may be out of bounds)",
           found == Overlap::yes ? "overlaps" : "may overlap", axis.extent, axis.dst_stride);
    }
    below += (axis.extent - 1) * axis.dst_stride;
  }
}

}  // namespace fundal
