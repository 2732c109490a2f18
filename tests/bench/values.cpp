// The calls that look at values or keep them: converting, reducing, gathering and resizing.
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>

#include "ghost_cells.hpp"
#include "groups.hpp"

namespace bench {
namespace {

using namespace support;

std::vector<double> reals_spanning(int binades, int64_t count) {
  std::vector<double> values(unsigned_size(count));
  in_parallel(count, [&](int64_t first, int64_t end) {
    std::mt19937_64 random(static_cast<std::uint64_t>(first));
    std::uniform_real_distribution<double> significand(1, 2);
    std::uniform_int_distribution exponent(-binades / 2, (binades - 1) / 2);
    for (int64_t k = first; k < end; ++k) {
      values[unsigned_size(k)] = std::ldexp(random() % 2 == 0 ? 1 : -1, exponent(random)) * significand(random);
    }
  });
  return values;
}

template <class Value>
Value* uploaded(const Memory& memory, const std::vector<Value>& values) {
  must(fundal_memcpy(memory.data(), values.data(), values.size() * sizeof(Value), nullptr));
  return reinterpret_cast<Value*>(memory.data());
}

void require(bool is_right, const std::string& name) {
  if (!is_right) throw std::runtime_error("wrong result in " + name);
}

bool has_peers(const Bench& bench, const char* group) {
  if (!bench.vendor->has_peers()) std::cout << "skipped " << group << ": its baselines need CUDA\n";
  return bench.vendor->has_peers();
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

void converting_copies(Bench& bench) {
  bench.report.begin_group("converting", "a plain device copy that moves as many bytes");
  const int64_t most = std::ranges::max(bench.listed, {}, &Shape::bytes).bytes() / 8;
  const std::vector<double> wide = reals_spanning(100, most);
  const std::vector<float> narrow(wide.begin(), wide.end());
  const Memory source(8 * most);
  const Memory result(8 * most);
  const Stream stream;
  uploaded(source, wide);
  for (const Shape& shape : bench.listed) {
    if (shape.element_bytes != 8) continue;
    const fundal_view src = permuted(dense(source.data(), 8, shape.extents), shape.perm);
    const fundal_view dst = dense(result.data(), 4, extents_of(src));
    const auto ours = [&] { must(fundal_convert(&dst, FUNDAL_TYPE_REAL32, &src, FUNDAL_TYPE_REAL64, stream)); };
    scramble(result.data(), shape.bytes());
    ours();
    verify(shape.name, result.data(), permuted(dense(narrow.data(), 4, shape.extents), shape.perm));
    const int64_t plain_bytes = shape.bytes() * 3 / 4;
    const Seconds seconds = time_launches(stream, ours, [&] {
      bench.vendor->copy(result.data(), source.data(), unsigned_size(plain_bytes), stream.native());
    });
    bench.report.add_rate(shape.name, 2 * static_cast<double>(plain_bytes), seconds.ours, seconds.baseline);
  }
  bench.report.summarise();
}

void converting_download(Bench& bench) {
  bench.report.begin_group("output", "the same download without converting");
  const Extents shape{262, 262, 262, 5};
  const std::vector<double> wide = reals_spanning(100, element_count(dense(nullptr, 8, shape)));
  const std::vector<float> narrow(wide.begin(), wide.end());
  const Memory source(8 * std::ssize(wide));
  const fundal_view src = interior(dense(uploaded(source, wide), 8, shape));
  const Memory result(8 * element_count(src), FUNDAL_SPACE_PINNED);
  const fundal_view halved = dense(result.data(), 4, extents_of(src));
  const fundal_view whole = dense(result.data(), 8, extents_of(src));
  const auto ours = [&] { must(fundal_convert(&halved, FUNDAL_TYPE_REAL32, &src, FUNDAL_TYPE_REAL64, nullptr)); };
  ours();
  verify("a converting download", result.data(), interior(dense(narrow.data(), 4, shape)));
  const Seconds seconds = time_calls(ours, [&] { must(fundal_copy(&whole, &src, nullptr)); }, 5);
  bench.report.add_time("interior of 256^3 x 5 to pinned real32", seconds.ours, seconds.baseline);
}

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

void resizing(Bench& bench) {
  bench.report.begin_group("resizing", "the vendor's copy of what is kept, and a synchronisation");
  const Source source(512 * MiB);
  const Memory spare(source.device.size());
  for (const Extents& shape : {Extents{64 * MiB}, Extents{16 * MiB, 4}, Extents{512, 512, 256}}) {
    fundal_view array = dense(nullptr, 8, shape);
    must(fundal_alloc(&array.data, source.host.size(), nullptr));
    must(fundal_memcpy(array.data, source.device.data(), source.host.size(), nullptr));
    const auto grow_or_shrink = [&] {
      Extents upper = shape;
      if (array.extent[0] == shape[0]) upper[0] += upper[0] / 10;
      for (int64_t& bound : upper) --bound;
      must(fundal_resize(&array, nullptr, nullptr, upper.data(), nullptr, nullptr));
    };
    const Seconds seconds = time_calls(
        grow_or_shrink, [&] { bench.vendor->copy_and_wait(spare.data(), source.device.data(), source.host.size()); }, 9,
        2);
    verify("a resize", array.data, dense(source.host.data(), 8, shape));
    must(fundal_free(array.data));
    bench.report.add_time("first dimension of " + std::to_string(shape.size()) + " by 10%, 512 MiB", seconds.ours,
                          seconds.baseline);
  }
}

}  // namespace bench
