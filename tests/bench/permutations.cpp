#include <optional>

#include "cutensor.hpp"
#include "groups.hpp"

namespace bench {

using namespace support;

namespace {

// Of the random mid-size shapes, cuTENSOR is timed on the first this many that are like a solver's blocks.
constexpr int kMostPeerShapes = 50;

bool is_like_a_block(const Shape& shape) { return shape.element_bytes >= 4 && shape.bytes() >= 4'000'000; }

struct ShapeGroup {
  std::string name;
  const std::vector<Shape>& shapes;
  bool in_graphs_too;
  std::function<bool(const Shape&)> wants_peer;
};

// Each library beside the plain copy that it took turns with.
struct ShapeTimes {
  const Shape& shape;
  Seconds ours;
  std::optional<Seconds> peer;
};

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

void report_shapes(Report& report, const std::string& group, const std::string& copy,
                   const std::vector<ShapeTimes>& times) {
  const auto add = [&](const Shape& shape, double seconds, double baseline_seconds) {
    report.add_rate(shape.name, 2 * static_cast<double>(shape.bytes()), seconds, baseline_seconds);
  };
  report.begin_group(group, copy);
  for (const ShapeTimes& each : times) add(each.shape, each.ours.ours, each.ours.baseline);
  report.summarise();
  if (std::ranges::none_of(times, [](const ShapeTimes& each) { return each.peer.has_value(); })) return;

  report.begin_group("cutensor-" + group, copy + ", with cuTENSOR in our place");
  for (const ShapeTimes& each : times) {
    if (each.peer) add(each.shape, each.peer->ours, each.peer->baseline);
  }
  report.summarise();
  report.begin_group(group + "-versus-cutensor", "cuTENSOR");
  for (const ShapeTimes& each : times) {
    if (each.peer) add(each.shape, each.ours.ours, each.peer->ours);
  }
  report.summarise();
}

PlanningTimes time_shapes(Bench& bench, const ShapeGroup& group) {
  const bool on_host = fundal_backend_name() == std::string("host");
  Source source(std::ranges::max(group.shapes, {}, &Shape::bytes).bytes());
  const bool has_peer = group.wants_peer && cutensor::is_available();
  if (has_peer) {
    cutensor::make_finite(source.host);
    source.device.write(source.host);
  }
  const Memory result(source.device.size());
  const Stream stream;
  PlanningTimes planning;
  std::vector<ShapeTimes> on_stream;
  std::vector<ShapeTimes> in_graphs;

  for (const Shape& shape : group.shapes) {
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
    const fundal_view expected = permuted(dense(source.host.data(), shape.element_bytes, shape.extents), shape.perm);

    scramble(result.data(), shape.bytes());
    // Checking the last shape has emptied the caches, and a cold launch is not planning.
    warm_up_launches(result, source, stream);
    planning.first_call.push_back(wall_seconds(ours));
    planning.second_call.push_back(wall_seconds(ours));
    verify(shape.name, result.data(), expected);

    on_stream.push_back({shape, on_host ? time_calls(ours, plain, 5) : time_launches(stream, ours, plain), {}});
    if (group.in_graphs_too) in_graphs.push_back({shape, time_in_graphs(stream, ours, plain), {}});
    if (!has_peer || !cutensor::takes(shape) || !group.wants_peer(shape)) continue;

    const Action peer = cutensor::permutation(shape, result.data(), source.device.data(), stream.native());
    scramble(result.data(), shape.bytes());
    peer();
    verify("cuTENSOR's " + shape.name, result.data(), expected);
    on_stream.back().peer = time_launches(stream, peer, plain);
    if (group.in_graphs_too) in_graphs.back().peer = time_in_graphs(stream, peer, plain);
  }

  const std::string copy = on_host ? "memcpy on " + std::to_string(thread_count()) + " threads" : "a plain device copy";
  report_shapes(bench.report, group.name, copy, on_stream);
  if (group.in_graphs_too) report_shapes(bench.report, group.name + "-graph", copy + " in a graph", in_graphs);
  return planning;
}

bool every_shape(const Shape& /*shape*/) { return true; }

}  // namespace

void listed_permutations(Bench& bench) { time_shapes(bench, {"shapes", bench.listed, false, every_shape}); }

void listed_mid_permutations(Bench& bench) { time_shapes(bench, {"mid", bench.listed_mid, true, every_shape}); }

void random_mid_permutations(Bench& bench) {
  int blocks = 0;
  const auto wants_peer = [&](const Shape& shape) { return is_like_a_block(shape) && ++blocks <= kMostPeerShapes; };
  if (!bench.random_mid.empty()) time_shapes(bench, {"random-mid", bench.random_mid, true, wants_peer});
}

void random_permutations(Bench& bench) {
  if (bench.random.empty()) return;
  const PlanningTimes planning = time_shapes(bench, {"random", bench.random, false, {}});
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
