#include "groups.hpp"

namespace bench {

using namespace support;

namespace {

struct PlanningTimes {
  std::vector<double> first_call;
  std::vector<double> second_call;
};

void threaded_memcpy(std::byte* dst, const std::byte* src, int64_t bytes) {
  in_parallel(bytes,
              [&](int64_t first, int64_t end) { std::memcpy(dst + first, src + first, unsigned_size(end - first)); });
}

void warm_up_launches(const Memory& result, const Source& source, const Stream& stream) {
  const int64_t extents[] = {64, 64};
  const int swap[] = {1, 0};
  if (result.size() >= 4 * KiB) must(fundal_permute(result.data(), source.device.data(), 1, 2, extents, swap, stream));
}

PlanningTimes time_shapes(Bench& bench, const char* group, const std::vector<Shape>& shapes) {
  const bool on_host = fundal_backend_name() == std::string("host");
  bench.report.begin_group(
      group, on_host ? "memcpy on " + std::to_string(thread_count()) + " threads" : "a plain device copy");
  const Source source(std::ranges::max(shapes, {}, &Shape::bytes).bytes());
  const Memory result(source.device.size());
  const Stream stream;
  PlanningTimes planning;

  for (const Shape& shape : shapes) {
    const auto ours = [&] {
      must(fundal_permute(result.data(), source.device.data(), unsigned_size(shape.element_bytes),
                          static_cast<int>(shape.extents.size()), shape.extents.data(), shape.perm.data(), stream));
    };
    const auto plain = [&] {
      if (on_host) {
        threaded_memcpy(result.data(), source.device.data(), shape.bytes());
      } else if (bench.vendor != nullptr) {
        bench.vendor->copy(result.data(), source.device.data(), unsigned_size(shape.bytes()), stream.native());
      } else {
        must(fundal_memcpy(result.data(), source.device.data(), unsigned_size(shape.bytes()), stream));
      }
    };

    scramble(result.data(), shape.bytes());
    // Checking the last shape has emptied the caches, and a cold launch is not planning.
    warm_up_launches(result, source, stream);
    planning.first_call.push_back(wall_seconds(ours));
    planning.second_call.push_back(wall_seconds(ours));
    verify(shape.name, result.data(),
           permuted(dense(source.host.data(), shape.element_bytes, shape.extents), shape.perm));

    const Seconds seconds = on_host ? time_calls(ours, plain, 5) : time_launches(stream, ours, plain);
    bench.report.add_rate(shape.name, 2 * static_cast<double>(shape.bytes()), seconds.ours, seconds.baseline);
  }
  bench.report.summarise();
  return planning;
}

}  // namespace

void listed_permutations(Bench& bench) { time_shapes(bench, "shapes", bench.listed); }

void listed_mid_permutations(Bench& bench) { time_shapes(bench, "mid", bench.listed_mid); }

void random_mid_permutations(Bench& bench) {
  if (!bench.random_mid.empty()) time_shapes(bench, "random-mid", bench.random_mid);
}

void random_permutations(Bench& bench) {
  if (bench.random.empty()) return;
  const PlanningTimes planning = time_shapes(bench, "random", bench.random);
  if (bench.vendor == nullptr) return;
  bench.report.begin_group("planning", "the second call on the same shape");
  bench.report.add_time("first call, median", median(planning.first_call), median(planning.second_call));
  const auto at_share = [](std::vector<double> times, std::size_t percent) {
    std::ranges::sort(times);
    return times[(times.size() - 1) * percent / 100];
  };
  bench.report.add_time("first call, 99th percentile", at_share(planning.first_call, 99),
                        at_share(planning.second_call, 99));
  std::vector<double> extra;
  std::ranges::transform(planning.first_call, planning.second_call, std::back_inserter(extra), std::minus());
  bench.report.add_time("first call less the second, largest", at_share(extra, 100), median(planning.second_call));
  bench.report.add_time("first call, slowest", at_share(planning.first_call, 100), at_share(planning.second_call, 100));
}

}  // namespace bench
