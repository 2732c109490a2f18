#include "memory/pool.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <set>
#include <utility>

#include "support/catch.hpp"

using namespace fundal;

namespace {

// Hands out addresses with no memory behind them, and counts what the pool asks of it.
struct FakeSource final : SlabSource {
  std::byte* acquire(int64_t bytes) override {
    if (held + bytes > capacity) return nullptr;
    held += bytes;
    return pointer_to(std::exchange(next, next + bytes));
  }
  bool release(std::byte* /*slab*/, int64_t bytes) override {
    held -= bytes;
    return true;
  }
  bool wait_for_device() override {
    ++waits;
    if (during_wait) std::exchange(during_wait, nullptr)();
    return true;
  }
  bool order(NativeStream /*waiter*/, NativeStream /*earlier*/) override {
    ++orderings;
    return true;
  }
  bool is_idle(NativeStream /*stream*/) override { return false; }

  int64_t capacity = INT64_MAX;
  int64_t held = 0;
  int64_t next = GiB;
  int waits = 0;
  int orderings = 0;
  std::function<void()> during_wait;
};

// Stands in for the host's memory under the pool's own records, for as long as it lives.
struct FailingHostMemory final : std::pmr::memory_resource {
  ~FailingHostMemory() override { std::pmr::set_default_resource(real); }

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (is_full) throw std::bad_alloc();
    return real->allocate(bytes, alignment);
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    real->deallocate(memory, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  bool is_full = false;
  memory_resource* real = std::pmr::set_default_resource(this);
};

constexpr int64_t kSlabBytes = 32 * MiB;
constexpr PoolRules kRules{
    .pooled = true, .capacity = 80 * GiB, .most_idle_bytes = 8 * GiB, .least_slab_bytes = kSlabBytes};

constexpr Owner kPlainly = Owner::anyone();

Owner stream(int number) { return Owner::of(pointer_to(int64_t{4096} * number)); }

}  // namespace

TEST_CASE("One wait clears the whole quarantine") {
  FakeSource source;
  Pool pool(source, kRules);
  for (int k = 0; k < 64; ++k) pool.give_back(pool.take(MiB, kPlainly), kPlainly);
  CHECK(source.waits == 1);
  CHECK(source.held == kSlabBytes);
}

TEST_CASE("A stream reuses its own block at once, and another's after an event; neither waits") {
  FakeSource source;
  Pool pool(source, kRules);
  pool.give_back(pool.take(kSlabBytes, stream(1)), stream(1));
  pool.give_back(pool.take(kSlabBytes, stream(1)), stream(1));
  CHECK(source.orderings == 0);
  pool.give_back(pool.take(kSlabBytes, stream(2)), stream(2));
  CHECK(source.orderings == 1);
  CHECK(source.waits == 0);
  CHECK(source.held == kSlabBytes);
}

TEST_CASE("Allocating on a stream and freeing plainly does not grow the pool without end") {
  FakeSource source;
  Pool pool(source, kRules);
  for (int round = 0; round < 20; ++round) {
    pool.give_back(pool.take(kSlabBytes, stream(1)), kPlainly);
    pool.shrink();
  }
  CHECK(source.held == 2 * kSlabBytes);
}

TEST_CASE("The per-thread default stream is nobody's own") {
  FakeSource source;
  Pool pool(source, kRules);
  const Owner per_thread = Owner::of(pointer_to(2));
  pool.give_back(pool.take(kSlabBytes, per_thread), per_thread);
  pool.take(kSlabBytes, per_thread);
  CHECK(source.waits == 1);
}

TEST_CASE("A block freed during a wait is not cleared by it") {
  FakeSource source;
  Pool pool(source, kRules);
  Pool::Block* const early = pool.take(kSlabBytes, kPlainly);
  Pool::Block* const late = pool.take(kSlabBytes, kPlainly);
  pool.give_back(early, kPlainly);
  source.during_wait = [&] { pool.give_back(late, kPlainly); };
  pool.take(kSlabBytes, kPlainly);
  pool.take(kSlabBytes, kPlainly);
  CHECK(source.waits == 2);
}

TEST_CASE("Quarantined neighbours join up again, in whatever order they were freed") {
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    FakeSource source;
    Pool pool(source, kRules);
    std::array<Pool::Block*, 4> quarters{};
    for (Pool::Block*& quarter : quarters) quarter = pool.take(kSlabBytes / 4, kPlainly);
    for (const std::size_t k : order) pool.give_back(quarters.at(k), k == 2 ? stream(1) : kPlainly);
    pool.forget(stream(1).native(), false);
    CHECK(pool.take(kSlabBytes, kPlainly) != nullptr);
    CHECK(source.waits == 1);
    CHECK(source.held == kSlabBytes);
  }
}

TEST_CASE("A block has one user even if the host ran out of memory while the quarantine was being cleared") {
  constexpr std::size_t kBlocks = 2000;
  FailingHostMemory host;
  FakeSource source;
  Pool pool(source, kRules);
  std::vector<Pool::Block*> blocks(kBlocks);
  for (Pool::Block*& block : blocks) block = pool.take(kBlockAlignment, kPlainly);
  for (std::size_t k = 0; k < kBlocks; k += 2) pool.give_back(blocks[k], kPlainly);
  host.is_full = true;
  REQUIRE_THROWS_AS(pool.trim(), std::bad_alloc);
  host.is_full = false;

  std::set<std::byte*> live;
  for (std::size_t k = 0; k < kBlocks; ++k) {
    REQUIRE(live.insert(pool.take(kBlockAlignment, kPlainly)->address).second);
    pool.trim();
  }
}

TEST_CASE("Out of memory, the pool drains, releases and tries again") {
  FakeSource source;
  source.capacity = 3 * kSlabBytes;
  Pool pool(source, kRules);
  Pool::Block* const first = pool.take(kSlabBytes, stream(1));
  Pool::Block* const second = pool.take(kSlabBytes, kPlainly);
  pool.give_back(first, stream(1));
  pool.give_back(second, kPlainly);
  CHECK(pool.take_if_cheap(3 * kSlabBytes, stream(2)) == nullptr);
  CHECK(pool.take(3 * kSlabBytes, stream(2)) != nullptr);
  CHECK(pool.take(1, kPlainly) == nullptr);
}

TEST_CASE("A small block does not pin a huge idle slab, and the two sizes do not make the pool churn") {
  FakeSource source;
  Pool pool(source, kRules);
  for (int round = 0; round < 10; ++round) {
    pool.give_back(pool.take(4 * GiB, kPlainly), kPlainly);
    pool.give_back(pool.take(100, kPlainly), kPlainly);
  }
  CHECK(pool.usage().slabs_acquired == 2);
  pool.take(100, kPlainly);
  pool.trim();
  CHECK(source.held == kSlabBytes);
}

TEST_CASE("Reserved memory stays near the peak in use as mixed sizes come and go") {
  const double octaves = GENERATE(4.0, 9.0, 13.0, 15.0);
  CAPTURE(octaves);
  FakeSource source;
  Pool pool(source, kRules);
  std::mt19937 random(7);
  std::vector<Pool::Block*> live;
  int64_t peak = 0;
  for (int regrid = 0; regrid < 60; ++regrid) {
    std::erase_if(live, [&](Pool::Block* block) {
      const bool leaves = random() % 3 == 0;
      if (leaves) pool.give_back(block, kPlainly);
      return leaves;
    });
    while (static_cast<double>(pool.usage().in_use) < 1e6 * std::exp2(octaves - 3) * (1.5 - std::cos(regrid / 5.0))) {
      live.push_back(
          pool.take(std::llround(4096 * std::exp2(octaves * static_cast<double>(random() % 1000) / 1000)), kPlainly));
      peak = std::max(peak, pool.usage().in_use);
      REQUIRE(source.held <= peak * 115 / 100 + 64 * MiB);
    }
  }
}

TEST_CASE("Small arrays that stay keep no large slab, whatever sizes the large arrays grow through") {
  const int64_t small = GENERATE(int64_t{80}, 900 * KiB, 3 * MiB);
  const int64_t arrays = GENERATE(1, 8);
  CAPTURE(small, arrays);
  FakeSource source;
  source.capacity = kRules.capacity;
  Pool pool(source, kRules);
  std::vector<Pool::Block*> large(static_cast<std::size_t>(arrays));
  for (int64_t bytes = MiB; pool.usage().in_use < source.capacity / 100 * 88; bytes += bytes / 50) {
    for (Pool::Block*& array : large) {
      if (array != nullptr) pool.give_back(array);
      array = pool.take(bytes, kPlainly);
      REQUIRE(array != nullptr);
    }
    REQUIRE(pool.take(small, kPlainly) != nullptr);
    pool.check_invariants();
  }
  pool.trim();
  CHECK(source.held - pool.usage().in_use < source.capacity / 50);
}
