#include <malloc.h>

#include <atomic>
#include <list>
#include <thread>

#include "support/catch.hpp"
#include "support/random_views.hpp"

using namespace support;

namespace {

// Ten calls a round.
int churn(unsigned seed, int rounds) {
  RandomViews random(seed);
  int faults = 0;
  for (int round = 0; round < rounds; ++round) {
    const Extents shape{1 + random.below(40), 1 + random.below(40)};
    const std::vector swap{1, 0};
    const Bytes values = random_bytes(4 * shape[0] * shape[1], seed);
    const Stream stream;
    const Memory first(std::ssize(values), random.one_in(4) ? FUNDAL_SPACE_PINNED : FUNDAL_SPACE_DEVICE, "soak");
    const fundal_alloc_options options = on_stream(stream);
    void* second = nullptr;
    Bytes result(values.size());
    must(fundal_alloc(&second, values.size(), &options));
    must(set_bytes(second, first.size(), 0, stream));
    must(fundal_memcpy(first.data(), values.data(), values.size(), stream));
    must(fundal_permute(second, first.data(), 4, 2, shape.data(), swap.data(), stream));
    must(fundal_memcpy(result.data(), second, values.size(), stream));
    must(fundal_free_on(second, stream));
    if (result != gathered(permuted(dense(values.data(), 4, shape), swap))) ++faults;
  }
  return faults;
}

int churn_on_sixteen_threads(int calls) {
  std::atomic<int> faults{0};
  std::list<std::jthread> threads;
  for (unsigned thread = 0; thread < 16; ++thread)
    threads.emplace_back([&, thread] { faults += churn(thread, calls / 160); });
  threads.clear();
  return faults;
}

}  // namespace

TEST_CASE("A million mixed calls on sixteen threads leave memory flat", "[.soak]") {
  const int calls = from_environment("TEST_ROUNDS", 1'000'000);
  CHECK(churn_on_sixteen_threads(calls / 10) == 0);
  const auto host_before = static_cast<int64_t>(mallinfo2().uordblks);
  const int64_t device_before = stats().reserved_bytes;

  CHECK(churn_on_sixteen_threads(calls) == 0);
  CHECK(stats().allocs == 0);
  CHECK(stats().reserved_bytes <= device_before);
  CHECK(static_cast<int64_t>(mallinfo2().uordblks) - host_before < MiB);
}
