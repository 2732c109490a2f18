#include "measure.hpp"

#include <atomic>
#include <string_view>
#include <thread>

namespace bench {

using namespace support;

namespace {

Seconds alternate(int samples, const std::function<double(const Action&)>& sample, const Action& ours,
                  const Action& baseline) {
  sample(ours);
  sample(baseline);
  std::vector<double> our_times;
  std::vector<double> baseline_times;
  for (int k = 0; k < samples; ++k) {
    our_times.push_back(sample(ours));
    baseline_times.push_back(sample(baseline));
  }
  return {median(our_times), median(baseline_times)};
}

template <std::size_t kSize>
bool matches(const std::byte* result, const fundal_view& expected, int64_t first, int64_t end) {
  const std::size_t size = kSize != 0 ? kSize : expected.element_size;
  result += unsigned_size(first) * size;
  bool same = true;
  for_each_element(expected, first, end, [&](const std::byte* element) {
    same &= std::memcmp(element, result, size) == 0;
    result += size;
  });
  return same;
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

double wall_seconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Seconds time_calls(const Action& ours, const Action& baseline, int samples, int calls_per_sample) {
  const auto sample = [&](const Action& action) {
    return wall_seconds([&] {
             for (int k = 0; k < calls_per_sample; ++k) action();
           }) /
           calls_per_sample;
  };
  return alternate(samples, sample, ours, baseline);
}

Seconds time_launches(const Stream& stream, const Action& ours, const Action& baseline) {
  constexpr int kLaunches = 10;
  const Event start;
  const Event stop;
  const auto sample = [&](const Action& action) {
    action();  // keeps the GPU busy while the first timed launch is issued
    must(fundal_event_record(start, stream));
    for (int k = 0; k < kLaunches; ++k) action();
    must(fundal_event_record(stop, stream));
    double seconds = 0;
    must(fundal_event_elapsed(start, stop, &seconds));
    return seconds / kLaunches;
  };
  return alternate(5, sample, ours, baseline);
}

Seconds time_in_graphs(const Stream& stream, const Action& ours, const Action& baseline) {
  constexpr int kCallsPerGraph = 20;
  const auto capture = [&](const Action& action) {
    must(fundal_graph_begin(stream));
    for (int k = 0; k < kCallsPerGraph; ++k) action();
    return Graph(stream);
  };
  const Graph our_graph = capture(ours);
  const Graph baseline_graph = capture(baseline);
  const Seconds seconds = time_launches(
      stream, [&] { must(fundal_graph_run(our_graph, stream)); },
      [&] { must(fundal_graph_run(baseline_graph, stream)); });
  return {seconds.ours / kCallsPerGraph, seconds.baseline / kCallsPerGraph};
}

int thread_count() {
  static const int count = [] {
    int threads = 1;
    const auto find = [](const char* line, void* result) {
      constexpr std::string_view kKey = "Copy threads: ";
      if (std::string_view(line).starts_with(kKey)) *static_cast<int*>(result) = std::stoi(line + kKey.size());
    };
    must(fundal_describe(find, &threads));
    return threads;
  }();
  return count;
}

void in_parallel(int64_t count, const std::function<void(int64_t, int64_t)>& work) {
  const int64_t threads = thread_count();
  std::vector<std::jthread> helpers;
  for (int64_t k = 1; k < threads; ++k) helpers.emplace_back(work, count * k / threads, count * (k + 1) / threads);
  work(0, count / threads);
}

void require(bool is_right, const std::string& what) {
  if (!is_right) throw std::runtime_error("wrong result in " + what);
}

void verify(const std::string& what, const void* result, const fundal_view& expected) {
  static Bytes fetched;
  const int64_t count = element_count(expected);
  fetched.resize(std::max(fetched.size(), unsigned_size(count) * expected.element_size));
  must(fundal_sync());
  must(fundal_memcpy(fetched.data(), result, unsigned_size(count) * expected.element_size, nullptr));

  const std::size_t size = expected.element_size;
  const auto check = size == 1   ? matches<1>
                     : size == 2 ? matches<2>
                     : size == 4 ? matches<4>
                     : size == 8 ? matches<8>
                                 : matches<0>;
  std::atomic<bool> right{true};
  in_parallel(count, [&](int64_t first, int64_t end) {
    if (!check(fetched.data(), expected, first, end)) right = false;
  });
  require(right, what);
}

void scramble(void* result, int64_t bytes) {
  const std::byte junk{0x5A};
  const fundal_view view = dense(result, 1, {bytes});
  must(fundal_sync());
  must(fundal_fill(&view, &junk, nullptr));
}

std::string size_name(int64_t bytes) {
  if (bytes >= GiB) return std::to_string(bytes / GiB) + " GiB";
  if (bytes >= MiB) return std::to_string(bytes / MiB) + " MiB";
  return bytes >= KiB ? std::to_string(bytes / KiB) + " KiB" : std::to_string(bytes) + " B";
}

}  // namespace bench
