// Gathers and scatters by a list that has been prepared.
#include "groups.hpp"
#include "reals.hpp"

namespace bench {

using namespace support;

void gathers(Bench& bench) {
  if (!has_peers(bench, "gathers")) return;
  bench.report.begin_group("gathers", "Thrust, or for sums a kernel of atomicAdd, on 16M real64");
  constexpr int kCount = 16 * MiB;
  const std::vector<double> values = reals_spanning(10, int64_t{2} * kCount);
  const Memory source(8 * std::ssize(values));
  const Memory result(source.size());
  const Memory list(int64_t{4} * kCount);
  const double* const from = uploaded(source, values);
  auto* const to = reinterpret_cast<double*>(result.data());
  const Stream stream;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run times the same lists
  for (const bool is_shuffled : {false, true}) {
    for (const int repeats : {1, 2, 8}) {
      // One position in 64 is left out, or a sorted list would be 0, 1, 2, ..., which we do not read at all.
      std::vector<int> positions(kCount);
      for (int k = 0; k < kCount; ++k) positions[unsigned_size(k)] = k / repeats + k / repeats / 63;
      const int64_t extent = positions.back() + 1;
      if (is_shuffled) std::ranges::shuffle(positions, random);
      const int* const on_device = uploaded(list, positions);
      const Index index(positions);
      const auto add_row = [&](std::string name, const std::vector<double>& expected, const Action& ours, auto peer) {
        name += is_shuffled ? ", shuffled" : ", sorted";
        must(fundal_sync());
        uploaded(result, std::vector<double>(expected.size()));
        ours();
        verify(name, to, dense(expected.data(), 8, {std::ssize(expected)}));
        const Seconds seconds =
            time_launches(stream, ours, [&] { (bench.vendor->*peer)(to, from, on_device, kCount, stream.native()); });
        bench.report.add_time(name, seconds.ours, seconds.baseline);
      };
      const auto scatter = [&](int op) {
        return [&, op, dst = dense(to, 8, {extent}), src = dense(from, 8, {kCount})] {
          must(fundal_scatter(&dst, &src, index, 0, op, FUNDAL_TYPE_REAL64, stream));
        };
      };
      std::vector<double> sums(unsigned_size(extent));
      std::vector<double> picked;
      for (const int position : positions) {
        sums[unsigned_size(position)] += values[picked.size()];
        picked.push_back(values[unsigned_size(position)]);
      }
      add_row("sum of " + std::to_string(repeats), sums, scatter(FUNDAL_OP_SUM), &VendorCalls::add_atomically);
      if (repeats > 1) continue;
      add_row("scatter", sums, scatter(FUNDAL_OP_REPLACE), &VendorCalls::scatter);
      const fundal_view dst = dense(to, 8, {kCount});
      const fundal_view src = dense(from, 8, {extent});
      add_row("gather", picked, [&] { must(fundal_gather(&dst, &src, index, 0, stream)); }, &VendorCalls::gather);
    }
  }
}

}  // namespace bench
