// Gathers and scatters by a list that has been prepared, and the making of lists.
#include <bit>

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

namespace {

constexpr int kFreshCount = 8 * MiB;
constexpr int kMaskCount = 16 * MiB;

struct Selection : Owned<fundal_index, fundal_index_destroy> {
  Selection(int64_t* count, const fundal_view& mask, fundal_stream stream)
      : Owned(fundal_index_select, count, &mask, stream) {}
};

// On a GPU the baseline is CUB's sort and a kernel of atomicAdd, and elsewhere the plain loop.
void time_first_scatter(Bench& bench, int repeats) {
  std::vector<int> positions(kFreshCount);
  for (int k = 0; k < kFreshCount; ++k) positions[unsigned_size(k)] = k / repeats;
  std::ranges::shuffle(positions, std::mt19937_64(1));  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every run
  const int extent = kFreshCount / repeats;
  const std::vector<double> values = reals_spanning(10, kFreshCount);
  std::vector<double> sums(unsigned_size(extent));
  const auto plain_loop = [&] {
    for (std::size_t k = 0; k < positions.size(); ++k) sums[unsigned_size(positions[k])] += values[k];
  };

  const Memory list(int64_t{4} * kFreshCount);
  const Memory source(int64_t{8} * kFreshCount);
  const Memory result(int64_t{8} * extent);
  const Memory sorted(2 * list.size());
  const int* const keys = uploaded(list, positions);
  const double* const from = uploaded(source, values);
  uploaded(result, sums);
  const Stream stream;
  const auto ours = [&, dst = dense(result.data(), 8, {extent}), src = dense(from, 8, {kFreshCount})] {
    const Index index(dense(keys, 4, {kFreshCount}), 0);
    must(fundal_scatter(&dst, &src, index, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_REAL64, stream));
    stream.sync();
  };
  const auto with_cub = [&] {
    int* const halves = reinterpret_cast<int*>(sorted.data());
    const auto bits = static_cast<int>(std::bit_width(unsigned_size(extent - 1)));
    bench.vendor->sort(halves, halves + kFreshCount, keys, reinterpret_cast<const int*>(from), kFreshCount, bits,
                       stream.native());
    bench.vendor->add_atomically(reinterpret_cast<double*>(result.data()), from, keys, kFreshCount, stream.native());
    stream.sync();
  };

  const std::string name = "8M shuffled positions and a sum of " + std::to_string(repeats);
  ours();
  plain_loop();
  verify(name, result.data(), dense(sums.data(), 8, {extent}));
  const Seconds seconds = time_calls(ours, bench.vendor != nullptr ? Action(with_cub) : Action(plain_loop));
  bench.report.add_time(name, seconds.ours, seconds.baseline);
}

void time_selection(Bench& bench, int percent) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every run
  std::vector<int> flags(kMaskCount);
  for (int& flag : flags) flag = static_cast<int>(random() % 100) < percent ? 1 : 0;
  const Memory mask(int64_t{4} * kMaskCount);
  const Memory result(mask.size());
  const int* const on_device = uploaded(mask, flags);
  const fundal_view view = dense(on_device, 4, {kMaskCount});
  const Stream stream;
  int64_t count = 0;
  int64_t cub_count = 0;
  const Seconds seconds = time_calls([&] { const Selection index(&count, view, stream); },
                                     [&] {
                                       cub_count = bench.vendor->select(reinterpret_cast<int*>(result.data()),
                                                                        on_device, kMaskCount, stream.native());
                                     },
                                     9, 10);
  const std::string name = "select " + std::to_string(percent) + "% of 16M";
  if (count != cub_count) throw std::runtime_error("wrong result in " + name);
  bench.report.add_time(name, seconds.ours, seconds.baseline);
}

}  // namespace

void fresh_indices(Bench& bench) {
  if (bench.vendor != nullptr && !has_peers(bench, "indices")) return;
  bench.report.begin_group(
      "indices", bench.vendor != nullptr ? "CUB's sort and a kernel of atomicAdd, or CUB's selection" : "a plain loop");
  for (const int repeats : {1, 8, 512}) time_first_scatter(bench, repeats);
  if (bench.vendor == nullptr) return;
  for (const int percent : {2, 50, 98}) time_selection(bench, percent);
}

}  // namespace bench
