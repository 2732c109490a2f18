// The heap's algorithm, run by host threads. tests/gpu has the same for kernels.
#include <fundal_heap.h>

#include <atomic>
#include <list>
#include <span>
#include <thread>

#include "support/catch.hpp"
#include "support/random_views.hpp"

using namespace support;

TEST_CASE("The host can make, read, reset and destroy a heap") {
  fundal_heap stale = nullptr;
  {
    const Heap heap(1000);
    CHECK(heap.stats().capacity == 1024);
    CHECK(heap.stats().bytes == 0);
    expect_ok(fundal_heap_reset(heap));
    expect_failure(fundal_free(fundal_heap{heap}), 103, {"heap"});
    stale = heap;
  }
  expect_failure(fundal_heap_reset(stale), 108, {"destroyed"});
}

TEST_CASE("A heap's statistics wait for every stream") {
  const Heap heap(1000);
  const Stream stream;
  expect_ok(set_bytes(&fundal_heap { heap } -> failed_requests, 1, 5, stream));
  CHECK(heap.stats().failed_requests == 5);
}

TEST_CASE("A heap fills to the last byte, then refuses, then reuses", "[.host]") {
  const Heap heap(64 * KiB);
  std::vector<void*> blocks;
  while (void* const block = fundal_heap_alloc(heap, 1000)) blocks.push_back(block);
  CHECK(blocks.size() == 64);
  CHECK(fundal_heap_alloc(heap, SIZE_MAX) == nullptr);
  CHECK(heap.stats().failed_requests == 2);

  for (std::size_t k = 10; k < 20; ++k) fundal_heap_free(heap, blocks[k]);
  fundal_heap_free(heap, blocks[10]);
  fundal_heap_free(heap, static_cast<char*>(blocks[0]) + 64);
  fundal_heap_free(heap, nullptr);
  CHECK(heap.stats().bad_frees == 2);
  CHECK(heap.stats().bytes == 54 * KiB);
  CHECK(fundal_heap_alloc(heap, 10 * KiB) == blocks[10]);
  CHECK(heap.stats().peak_bytes == 64 * KiB);

  expect_ok(fundal_heap_reset(heap));
  CHECK(heap.stats().peak_bytes == 0);
  CHECK(fundal_heap_alloc(heap, 64 * KiB) == blocks[0]);
}

TEST_CASE("Live heap blocks never overlap", "[.host]") {
  const Heap heap(256 * KiB);
  std::atomic<int> faults{0};
  std::atomic<int> granted{0};
  const auto churn = [&](int thread) {
    RandomViews random(static_cast<unsigned>(thread));
    std::list<std::span<char>> held;
    for (int round = 0; round < 5000 || !held.empty(); ++round) {
      if (round < 5000 && held.size() < 4) {
        const auto bytes = unsigned_size(1 + random.below(9000));
        if (auto* const block = static_cast<char*>(fundal_heap_alloc(heap, bytes))) {
          std::ranges::fill(held.emplace_back(block, bytes), static_cast<char>(thread));
          ++granted;
          continue;
        }
      }
      if (held.empty()) continue;
      if (std::ranges::count(held.front(), thread) != std::ssize(held.front())) ++faults;
      fundal_heap_free(heap, held.front().data());
      held.pop_front();
    }
  };
  std::list<std::jthread> threads;
  for (int thread = 0; thread < 16; ++thread) threads.emplace_back(churn, thread);
  threads.clear();
  CHECK(faults == 0);
  CHECK(granted > 1000);
  CHECK(heap.stats().bytes == 0);
  CHECK(fundal_heap_alloc(heap, 256 * KiB) != nullptr);
}

TEST_CASE("Blocks that stay do not scatter among those that come and go", "[.host]") {
  const Heap heap(64 * MiB);
  RandomViews random(1);
  const int64_t kept_bytes = GENERATE(64, 1000);
  const bool varies = GENERATE(false, true);
  std::vector<void*> kept;
  for (int step = 0; step < 10'000; ++step) {
    void* const first = fundal_heap_alloc(heap, unsigned_size(varies ? 1 + random.below(MiB) : MiB));
    kept.push_back(fundal_heap_alloc(heap, unsigned_size(kept_bytes)));
    void* const second = fundal_heap_alloc(heap, unsigned_size(varies ? 1 + step : 4 * KiB));
    if (varies && random.one_in(3)) {
      fundal_heap_free(heap, std::exchange(kept[unsigned_size(random.below(std::ssize(kept)))], nullptr));
    }
    fundal_heap_free(heap, first);
    fundal_heap_free(heap, second);
  }
  CHECK(heap.stats().failed_requests == 0);
  CHECK(fundal_heap_alloc(heap, 40 * MiB) != nullptr);
}

// A search through the 8 GiB of live blocks for each request would take hours.
TEST_CASE("A request does not search a large heap from end to end", "[.many_in_heap]") {
  const Heap heap(8 * GiB);
  void* const low = fundal_heap_alloc(heap, 64);
  REQUIRE(fundal_heap_alloc(heap, 8 * GiB - 4 * KiB) != nullptr);
  fundal_heap_free(heap, low);
  for (int step = 0; step < 1'000'000; ++step) {
    void* const first = fundal_heap_alloc(heap, 64);
    void* const second = fundal_heap_alloc(heap, 64);
    fundal_heap_free(heap, second);
    fundal_heap_free(heap, first);
  }
  CHECK(heap.stats().failed_requests == 0);
}
