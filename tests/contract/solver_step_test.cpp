// The calls on values together, as a solver's step makes them: from several threads, and on a full device.
#include <future>

#include "support/arenas.hpp"

using namespace support;

namespace {

constexpr int64_t kNodes = 50'000;
constexpr int64_t kEntriesPerNode = 3;
constexpr int64_t kEntries = kNodes * kEntriesPerNode;

std::vector<int64_t> node_of_each_entry() {
  std::vector<int64_t> nodes(kEntries);
  for (int64_t entry = 0; entry < kEntries; ++entry) nodes[unsigned_size(entry)] = entry * 7919 % kNodes;
  return nodes;
}

// It throws on failure, as Catch2's checks are not for other threads.
class Solver {
 public:
  Solver() { must(fundal_alloc(&nodes_.data, 8 * kNodes, nullptr)); }
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver() { fundal_free(nodes_.data); }

  void add_nodes(int64_t count) {
    const int64_t upper = nodes_.extent[0] + count - 1;
    const double zero = 0;
    must(fundal_resize(&nodes_, nullptr, nullptr, &upper, &zero, stream_));
  }

  // Each entry adds the weight to its node. True if the nodes' sum, and what each entry reads back, are right.
  bool steps_rightly(fundal_index index, int weight) {
    const std::vector<double> weights(kEntries, weight);
    const fundal_view weights_view = dense(weights.data(), 8, {kEntries});
    const fundal_view entries_view = dense(entries_.data(), 8, {kEntries});
    std::vector<float> output(kEntries);
    const fundal_view output_view = dense(output.data(), 4, {kEntries});
    double sum = 0;

    must(set_bytes(nodes_.data, 8 * kNodes, 0, stream_));
    must(fundal_scatter(&nodes_, &weights_view, index, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_REAL64, stream_));
    must(fundal_gather(&entries_view, &nodes_, index, 0, stream_));
    must(fundal_convert(&output_view, FUNDAL_TYPE_REAL32, &entries_view, FUNDAL_TYPE_REAL64, stream_));
    must(fundal_reduce(&sum, FUNDAL_REDUCE_SUM, &nodes_, FUNDAL_TYPE_REAL64, stream_));

    return sum == static_cast<double>(weight * kEntries) &&
           std::ranges::count(output, static_cast<float>(weight * kEntriesPerNode)) == kEntries;
  }

 private:
  Stream stream_;
  Memory entries_{8 * kEntries};
  fundal_view nodes_ = dense(nullptr, 8, {kNodes});
};

}  // namespace

TEST_CASE("Threads that share an index resize, scatter, gather, convert and sum on their own streams") {
  const Index index(node_of_each_entry());
  const auto wrong_steps = [&](int thread) {
    Solver solver;
    int wrong = 0;
    for (int step = 1; step <= 10; ++step) {
      solver.add_nodes(1000);
      if (!solver.steps_rightly(index, 100 * thread + step)) ++wrong;
    }
    return wrong;
  };
  std::vector<std::future<int>> threads(4);
  for (int number = 0; std::future<int> & thread : threads)
    thread = std::async(std::launch::async, wrong_steps, number++);
  for (std::future<int>& thread : threads) CHECK(thread.get() == 0);
}

TEST_CASE("Scatters, gathers, conversions and sums work on a full device", "[.full]") {
  Solver solver;
  const std::vector<void*> ballast = fill_device();
  const Index index(node_of_each_entry());
  REQUIRE(solver.steps_rightly(index, 5));
  for (void* block : ballast) expect_ok(fundal_free(block));
}
