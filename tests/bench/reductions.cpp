// Sums, extremes and searches.
#include "ghost_cells.hpp"
#include "groups.hpp"
#include "reals.hpp"

namespace bench {

using namespace support;

namespace {

void require(bool is_right, const std::string& name) {
  if (!is_right) throw std::runtime_error("wrong result in " + name);
}

// Against CUB on a dense array of as many elements. Both return their result to the host.
void time_reductions(Bench& bench, const std::string& name, const fundal_view& view, const Stream& stream,
                     bool only_sum) {
  const int count = static_cast<int>(element_count(view));
  double result = 0;
  int64_t position[FUNDAL_MAX_RANK];
  const auto add_row = [&](const std::string& what, int peer, const Action& ours) {
    const auto cub = [&] { bench.vendor->reduce(peer, static_cast<const double*>(view.data), count, stream.native()); };
    const Seconds seconds = time_calls(ours, cub, 9, 5);
    bench.report.add_rate(what + ", " + name, 8.0 * count, seconds.ours, seconds.baseline);
  };
  const auto reduce = [&](int reduction) {
    return [&, reduction] { must(fundal_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, stream)); };
  };
  const auto find = [&](int what) {
    return [&, what] { must(fundal_find(position, what, &view, FUNDAL_TYPE_REAL64, stream)); };
  };
  add_row("exact sum", FUNDAL_REDUCE_SUM, reduce(FUNDAL_REDUCE_SUM));
  if (only_sum) return;
  add_row("minimum", FUNDAL_REDUCE_MAX, reduce(FUNDAL_REDUCE_MIN));
  add_row("maximum", FUNDAL_REDUCE_MAX, reduce(FUNDAL_REDUCE_MAX));
  add_row("first non-finite", FUNDAL_REDUCE_MAX, find(FUNDAL_FIND_NONFINITE));
  add_row("position of the maximum", FUNDAL_REDUCE_MAX, find(FUNDAL_FIND_MAX));
  double there = 0;
  fundal_view element = view;
  for (int k = 0; k < view.rank; ++k) element = section(element, k, position[k], 1);
  must(fundal_memcpy(&there, element.data, sizeof there, nullptr));
  require(there == result, "the maximum of " + name);
}

}  // namespace

void reductions(Bench& bench) {
  if (!has_peers(bench, "reductions")) return;
  bench.report.begin_group("reductions", "CUB's inexact sum, or its maximum, of a dense array");
  const Extents shape{262, 262, 262, 4};
  const Memory array(8 * element_count(dense(nullptr, 8, shape)));
  const fundal_view whole = dense(array.data(), 8, shape);
  const Stream stream;
  for (const int binades : {1, 30, 100, 2000}) {
    uploaded(array, reals_spanning(binades, element_count(whole)));
    time_reductions(bench, std::to_string(binades) + " binades", whole, stream, binades != 100);
    if (binades == 100) time_reductions(bench, "interior", interior(whole), stream, false);
  }

  bench.report.begin_group("small reductions", "the vendor's download of 8 bytes");
  const fundal_view few = dense(uploaded(array, reals_spanning(10, 1000)), 8, {1000});
  for (const int reduction : {FUNDAL_REDUCE_SUM, FUNDAL_REDUCE_MAX}) {
    double result = 0;
    const Seconds seconds =
        time_calls([&] { must(fundal_reduce(&result, reduction, &few, FUNDAL_TYPE_REAL64, nullptr)); },
                   [&] { bench.vendor->copy_and_wait(&result, array.data(), sizeof result); }, 15, 50);
    bench.report.add_time(reduction == FUNDAL_REDUCE_SUM ? "sum of 1,000" : "maximum of 1,000", seconds.ours,
                          seconds.baseline);
  }
}

}  // namespace bench
