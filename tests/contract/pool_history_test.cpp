// Whether the pool can be trusted: what it refuses and what it holds, over long random histories.
#include <list>
#include <map>

#include "support/catch.hpp"
#include "support/random_views.hpp"

using namespace support;

namespace {

int64_t memory_total() {
  fundal_device_info info = FUNDAL_DEVICE_INFO_INIT;
  must(fundal_get_device_info(0, &info));
  return info.memory_total;
}

// A few large arrays grow and are regridded, among temporaries and small arrays that stay.
class History {
 public:
  explicit History(unsigned seed) : random_(seed), arrays_(unsigned_size(1 + random_.below(6))) {
    for (Block& array : arrays_) array.space = random_.one_in(6) ? FUNDAL_SPACE_MANAGED : FUNDAL_SPACE_DEVICE;
    arrays_.push_back({.space = FUNDAL_SPACE_PINNED});
  }

  ~History() {
    for (const std::vector<Block>* blocks : {&arrays_, &survivors_}) {
      for (const Block& block : *blocks) fundal_free(block.data);
    }
  }

  void step() {
    if (random_.one_in(10)) streams_.emplace_back(random_.one_in(2) ? 0 : FUNDAL_STREAM_NON_BLOCKING);
    if (streams_.size() > 3) streams_.pop_front();
    if (random_.one_in(4)) must(fundal_stream_sync(some_stream()));

    Block& array = arrays_[unsigned_size(random_.below(std::ssize(arrays_)))];
    const int64_t most = array.space == FUNDAL_SPACE_PINNED ? limit_ / 16 : limit_;
    const int64_t grown = array.bytes + array.bytes * (1 + random_.below(growth_)) / 100;
    const int64_t bytes = grown == 0 || grown > most || random_.one_in(200) ? 1 + random_.below(most / 50) : grown;
    Block old = array;
    const bool keeps_old_for_a_copy = random_.one_in(4);
    if (!keeps_old_for_a_copy) release(old);
    Block temporary = take(small_size(limit_ / 128), FUNDAL_SPACE_DEVICE);
    array = take(bytes, array.space);
    if (random_.one_in(2)) survivors_.push_back(take(small_size(limit_ / 1024), FUNDAL_SPACE_DEVICE));
    release(temporary);
    release(old);
  }

  int refusals = 0;

 private:
  struct Block {
    void* data = nullptr;
    int64_t bytes = 0;
    int space = FUNDAL_SPACE_DEVICE;
  };

  int64_t small_size(int64_t most) { return 1 + random_.below(most >> random_.below(10)); }

  fundal_stream some_stream() {
    const int64_t number = random_.below(std::ssize(streams_) + 1);
    return number == std::ssize(streams_) ? nullptr : fundal_stream{*std::next(streams_.begin(), number)};
  }

  Block take(int64_t bytes, int space) {
    const fundal_alloc_options options{sizeof options, 0, space, some_stream(), nullptr};
    Block block{nullptr, bytes, space};
    CAPTURE(bytes, space, live_[FUNDAL_SPACE_DEVICE], live_[FUNDAL_SPACE_MANAGED]);
    if (fundal_alloc(&block.data, unsigned_size(bytes), &options) != FUNDAL_SUCCESS) {
      ++refusals;
      const int64_t on_device = live_[FUNDAL_SPACE_DEVICE] + live_[FUNDAL_SPACE_MANAGED];
      REQUIRE(on_device + bytes > (is_pooled_ ? limit_ / 10 * 9 : limit_));
      return {.space = space};
    }
    peak_[space] = std::max(peak_[space], live_[space] += bytes);
    // A part-filled slab for each size class, of device and of pinned memory.
    const int64_t slack = is_pooled_ ? 3 * (limit_ / 128 + 8 * MiB) : 0;
    const int64_t peaks = peak_[FUNDAL_SPACE_DEVICE] + peak_[FUNDAL_SPACE_PINNED] + peak_[FUNDAL_SPACE_MANAGED];
    REQUIRE(stats().reserved_bytes <= 2 * peaks + slack);
    return block;
  }

  void release(Block& block) {
    must(fundal_free_on(block.data, some_stream()));
    live_[block.space] -= block.bytes;
    block = {};
  }

  RandomViews random_;
  int64_t limit_ = memory_total();
  bool is_pooled_ = std::getenv("FUNDAL_POOL") == nullptr;
  int64_t growth_ = 3 + random_.below(40);
  std::list<Stream> streams_;
  std::vector<Block> arrays_;
  std::vector<Block> survivors_;
  std::map<int, int64_t> live_;  // by space
  std::map<int, int64_t> peak_;
};

}  // namespace

TEST_CASE("Under a memory limit, only what would nearly fill the device is refused, and little is held", "[.history]") {
  int refusals = 0;
  const int first_seed = from_environment("TEST_SEED", 1);
  for (int seed = first_seed; seed < first_seed + from_environment("TEST_HISTORIES", 20); ++seed) {
    CAPTURE(seed);
    expect_ok(fundal_pool_trim());
    History history(static_cast<unsigned>(seed));
    for (int step = 0; step < 400; ++step) history.step();
    refusals += history.refusals;
  }
  CHECK(refusals > 0);
}

TEST_CASE("An array that grows on a stream leaves nothing behind, in any space and on any kind of stream", "[pool]") {
  const int space = GENERATE(as<int>(), FUNDAL_SPACE_DEVICE, FUNDAL_SPACE_PINNED, FUNDAL_SPACE_MANAGED);
  const int kind = GENERATE(0, 1, 2);
  CAPTURE(space, kind);
  const Stream own(kind == 0 ? 0 : FUNDAL_STREAM_NON_BLOCKING);
  const Owned<fundal_stream, fundal_stream_destroy> stream(fundal_stream_wrap, kind == 2 ? nullptr : own.native(), 0U);
  const fundal_alloc_options options{sizeof options, FUNDAL_CURRENT_DEVICE, space, stream, nullptr};
  expect_ok(fundal_pool_trim());
  for (int64_t bytes = 70 * MiB; bytes < 100 * MiB; bytes += 3 * MiB) {
    void* block = nullptr;
    expect_ok(fundal_alloc(&block, unsigned_size(bytes), &options));
    expect_ok(fundal_free_on(block, stream));
    expect_ok(fundal_stream_sync(stream));
    REQUIRE(stats().reserved_bytes <= 2 * bytes);
  }
}

TEST_CASE("Everything that the library needs for itself survives a full device", "[.full]") {
  constexpr int64_t kSide = 1024;
  const Bytes values = random_bytes(8 * MiB, 1);
  const Memory a(8 * MiB);
  const Memory b(8 * MiB);
  expect_ok(fundal_finalize());
  auto spare = std::make_unique<Memory>(512 * MiB);
  const std::vector<void*> ballast = fill_device();
  if (GENERATE(false, true)) {
    spare.reset();  // stays idle in the pool
    const Stream needs_that_memory;
  }

  expect_ok(transpose_square(kSide, a.data(), values.data(), nullptr));
  expect_ok(transpose_square(kSide, a.data(), a.data(), nullptr));
  {
    const Batch batch;
    const fundal_view dst = dense(b.data(), 1, {b.size()});
    const fundal_view src = dense(a.data(), 1, {a.size()});
    expect_ok(fundal_batch_add(batch, &dst, &src));
    expect_ok(fundal_batch_run(batch, nullptr));
  }
  expect_same(b.read(), values);
  for (void* block : ballast) expect_ok(fundal_free(block));
}

// With a cost that grew with the number of live objects, these would take hours.
TEST_CASE("Hundreds of thousands of events, streams, wrappers and blocks come and go", "[.many]") {
  constexpr int kCount = 300'000;
  {
    std::list<Event> events(kCount);
    std::list<Stream> streams(kCount);
    const Memory device(8);
    for (const Stream& stream : streams) {
      const Owned<fundal_stream, fundal_stream_destroy> wrapper(fundal_stream_wrap, stream.native(), 0U);
      must(set_bytes(device.data(), 8, 1));
    }
  }
  std::list<Memory> blocks;
  for (int k = 0; k < (fundal_backend_name() == std::string("host") ? kCount : kCount / 10); ++k) {
    blocks.emplace_back(8, FUNDAL_SPACE_MANAGED);
  }
  CHECK(stats().allocs == std::ssize(blocks));
  blocks.clear();
  CHECK(stats().bytes == 0);
}
