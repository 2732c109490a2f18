// Sums, extremes and searches.
#include "ghost_cells.hpp"
#include "groups.hpp"
#include "reals.hpp"

namespace bench {

using namespace support;

namespace {

// Against CUB on a dense array of as many elements. Both return their result to the host.
void time_reductions(Bench& bench, const std::string& name, const fundal_view& view, const fundal_view& on_host,
                     bool only_sum) {
  const Expected expected(on_host);
  const Stream stream;
  const int count = static_cast<int>(element_count(view));
  double result = 0;
  int64_t position[FUNDAL_MAX_RANK] = {};
  const auto add_row = [&](const std::string& what, int peer, const Action& ours, const auto& is_right) {
    const auto cub = [&] { bench.vendor->reduce(peer, static_cast<const double*>(view.data), count, stream.native()); };
    const Seconds seconds = time_calls(ours, cub, 9, 5);
    require(is_right(), what + ", " + name);
    bench.report.add_rate(what + ", " + name, 8.0 * count, seconds.ours, seconds.baseline);
  };
  const auto reduce = [&](int reduction) {
    return [&, reduction] { must(fundal_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, stream)); };
  };
  const auto find = [&](int what) {
    return [&, what] { must(fundal_find(position, what, &view, FUNDAL_TYPE_REAL64, stream)); };
  };
  const auto is_at_maximum = [&] {
    fundal_view element = on_host;
    for (int k = 0; k < view.rank; ++k) element = section(element, k, position[k], 1);
    return *static_cast<const double*>(element.data) == expected.maximum;
  };
  add_row("exact sum", FUNDAL_REDUCE_SUM, reduce(FUNDAL_REDUCE_SUM), [&] { return expected.is_sum(result); });
  if (only_sum) return;
  add_row("minimum", FUNDAL_REDUCE_MAX, reduce(FUNDAL_REDUCE_MIN), [&] { return result == expected.minimum; });
  add_row("maximum", FUNDAL_REDUCE_MAX, reduce(FUNDAL_REDUCE_MAX), [&] { return result == expected.maximum; });
  add_row("first non-finite", FUNDAL_REDUCE_MAX, find(FUNDAL_FIND_NONFINITE), [&] { return position[0] == -1; });
  add_row("position of the maximum", FUNDAL_REDUCE_MAX, find(FUNDAL_FIND_MAX), is_at_maximum);
}

// Into device memory, and then a wait, as CUB's call has.
void time_along_axes(Bench& bench, int64_t side) {
  const Extents shape{side, side, side};
  const int count = static_cast<int>(side * side * side);
  const std::vector<double> values = reals_spanning(30, count);
  const Memory array(8 * int64_t{count});
  const Memory results(8 * side * side);
  const fundal_view src = dense(uploaded(array, values), 8, shape);
  const Stream stream;
  for (const std::vector<int>& keep : {std::vector<int>{}, {0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}}) {
    const fundal_view dst = dense(results.data(), 8, Extents(keep.size(), side));
    std::string kept;
    fundal_view last_section = dense(values.data(), 8, shape);
    for (const int axis : keep) {
      kept += (kept.empty() ? "" : " and ") + std::to_string(axis + 1);
      last_section = section(last_section, axis, side - 1, 1);
    }
    const Expected expected(last_section);
    for (const int op : {FUNDAL_OP_SUM, FUNDAL_OP_MAX}) {
      const std::string name = std::string(op == FUNDAL_OP_SUM ? "exact sums" : "maxima") + " of " +
                               std::to_string(side) + "^3, keeping " + (kept.empty() ? "nothing" : kept);
      const auto ours = [&] {
        must(fundal_reduce_into(&dst, FUNDAL_TYPE_REAL64, &src, FUNDAL_TYPE_REAL64, op, static_cast<int>(keep.size()),
                                keep.data(), nullptr, stream));
        stream.sync();
      };
      const auto cub = [&] {
        bench.vendor->reduce(FUNDAL_OP_SUM, static_cast<const double*>(src.data), count, stream.native());
      };
      const Seconds seconds = time_calls(ours, cub, 9, 5);
      double last = 0;
      must(fundal_memcpy(&last, results.data() + 8 * (element_count(dst) - 1), sizeof last, nullptr));
      require(op == FUNDAL_OP_SUM ? expected.is_sum(last) : last == expected.maximum, name);
      bench.report.add_rate(name, 8.0 * count, seconds.ours, seconds.baseline);
    }
  }
}

}  // namespace

void reductions(Bench& bench) {
  if (!has_peers(bench, "reductions")) return;
  bench.report.begin_group("reductions", "CUB's inexact sum, or its maximum, of a dense array");
  const Extents shape{262, 262, 262, 4};
  const Memory array(8 * element_count(dense(nullptr, 8, shape)));
  const fundal_view whole = dense(array.data(), 8, shape);
  for (const int binades : {1, 30, 100, 2000}) {
    const std::vector<double> values = reals_spanning(binades, element_count(whole));
    uploaded(array, values);
    const fundal_view on_host = dense(values.data(), 8, shape);
    time_reductions(bench, std::to_string(binades) + " binades", whole, on_host, binades != 100);
    if (binades == 100) time_reductions(bench, "interior", interior(whole), interior(on_host), false);
  }

  bench.report.begin_group("reductions along axes", "CUB's inexact sum of the whole array");
  for (const int64_t side : {512, 128}) time_along_axes(bench, side);

  bench.report.begin_group("small reductions", "the vendor's download of 8 bytes");
  const std::vector<double> values = reals_spanning(10, 1000);
  const Expected expected(dense(values.data(), 8, {1000}));
  const fundal_view few = dense(uploaded(array, values), 8, {1000});
  for (const int reduction : {FUNDAL_REDUCE_SUM, FUNDAL_REDUCE_MAX}) {
    double result = 0;
    double first = 0;
    const Seconds seconds =
        time_calls([&] { must(fundal_reduce(&result, reduction, &few, FUNDAL_TYPE_REAL64, nullptr)); },
                   [&] { bench.vendor->copy_and_wait(&first, array.data(), sizeof first); }, 15, 50);
    require(reduction == FUNDAL_REDUCE_SUM ? expected.is_sum(result) : result == expected.maximum, "a small reduction");
    bench.report.add_time(reduction == FUNDAL_REDUCE_SUM ? "sum of 1,000" : "maximum of 1,000", seconds.ours,
                          seconds.baseline);
  }
}

}  // namespace bench
