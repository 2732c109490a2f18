// On the emulated back end, each test here fails if one of its waits, or one of the library's, is taken out.
#include <thread>

#include "support/catch.hpp"

using namespace support;

namespace {

constexpr int64_t kBytes = 4 * MiB;

Bytes seen_by_host(const Memory& pinned) { return {pinned.data(), pinned.data() + pinned.size()}; }

}  // namespace

TEST_CASE("A stream runs its work in order, and an event orders another stream") {
  const Stream first;
  const Stream second;
  const Event filled(FUNDAL_EVENT_NO_TIMING);
  const Memory device(kBytes);
  const Memory pinned(kBytes, FUNDAL_SPACE_PINNED);
  // The pool hands back the blocks of the previous section, with the right answer still in them.
  device.write(all(kBytes, 0));
  pinned.write(all(kBytes, 0));
  expect_ok(set_bytes(device.data(), kBytes, 1, first));
  expect_ok(set_bytes(device.data(), kBytes, 2, first));
  expect_ok(fundal_event_record(filled, first));
  expect_ok(fundal_stream_wait(second, filled));
  expect_ok(fundal_memcpy(pinned.data(), device.data(), kBytes, second));

  SECTION("sync") { second.sync(); }
  SECTION("device sync") { expect_ok(fundal_sync()); }
  SECTION("polling") {
    for (int done = 0; done == 0;) expect_ok(fundal_stream_query(second, &done));
  }
  SECTION("event sync") {
    expect_ok(fundal_event_record(filled, second));
    expect_ok(fundal_event_sync(filled));
  }
  SECTION("event polling") {
    expect_ok(fundal_event_record(filled, second));
    for (int done = 0; done == 0;) expect_ok(fundal_event_query(filled, &done));
  }
  expect_same(seen_by_host(pinned), all(kBytes, 2));
}

TEST_CASE("Pinned and device copies on a stream return at once, also when they transpose", "[.emulated]") {
  const Stream stream;
  const Memory device(kBytes);
  const Memory pinned(kBytes, FUNDAL_SPACE_PINNED);
  const Memory result(kBytes, FUNDAL_SPACE_PINNED);
  pinned.write(all(kBytes, 5));
  result.write(all(kBytes, 0));
  const Extents shape{512, 1024};
  const std::vector swap{1, 0};
  expect_ok(fundal_permute(device.data(), pinned.data(), 8, 2, shape.data(), swap.data(), stream));
  expect_ok(fundal_permute(device.data(), device.data(), 8, 2, shape.data(), swap.data(), stream));
  expect_ok(fundal_permute(pinned.data(), device.data(), 8, 2, shape.data(), swap.data(), stream));
  expect_ok(fundal_memcpy(result.data(), pinned.data(), kBytes, stream));
  expect_same(seen_by_host(result), all(kBytes, 0));
  stream.sync();
  expect_same(seen_by_host(result), all(kBytes, 5));
}

TEST_CASE("A missing wait between two streams shows, whichever is the older", "[.emulated]") {
  const unsigned flags = GENERATE(0U, unsigned{FUNDAL_STREAM_NON_BLOCKING});
  const Stream older(flags);
  const Stream newer(flags);
  const bool older_writes = GENERATE(true, false);
  const Memory written(kBytes);
  const Memory copied(kBytes);
  written.write(all(kBytes, 1));
  expect_ok(set_bytes(written.data(), kBytes, 2, older_writes ? older : newer));
  expect_ok(fundal_memcpy(copied.data(), written.data(), kBytes, older_writes ? newer : older));
  if (flags != 0) expect_ok(fundal_sync());
  expect_same(copied.read(), all(kBytes, 1));
}

TEST_CASE("A pageable side has been read or written on return, after the stream's earlier work") {
  const int64_t bytes = GENERATE(int64_t{100}, 3 * kBytes);
  const Stream stream;
  const Memory device(bytes);
  Bytes host = all(bytes, 1);
  expect_ok(set_bytes(device.data(), bytes, 9, stream));
  expect_ok(fundal_memcpy(device.data(), host.data(), host.size(), stream));
  std::ranges::fill(host, std::byte{2});
  stream.sync();
  expect_same(device.read(), all(bytes, 1));

  expect_ok(set_bytes(device.data(), bytes, 3, stream));
  expect_ok(fundal_memcpy(host.data(), device.data(), host.size(), stream));
  expect_same(host, all(bytes, 3));
}

TEST_CASE("A blocking call follows blocking streams, and every stream sees its result") {
  const Stream blocking(0);
  const Stream other;
  const Memory device(kBytes);
  const Memory pinned(kBytes, FUNDAL_SPACE_PINNED);
  for (int round = 0; round < 200; round += 40) {
    expect_ok(set_bytes(device.data(), kBytes, round, blocking));
    expect_same(device.read(), all(kBytes, round));
    expect_ok(set_bytes(device.data(), kBytes, round + 1));
    expect_ok(fundal_memcpy(pinned.data(), device.data(), kBytes, other));
    other.sync();
    expect_same(seen_by_host(pinned), all(kBytes, round + 1));
    expect_ok(fundal_memcpy(pinned.data(), device.data(), kBytes, nullptr));
    expect_ok(set_bytes(pinned.data(), kBytes, round + 2, blocking));
    expect_same(pinned.read(), all(kBytes, round + 2));
  }
}

TEST_CASE("Blocking fills and batches keep their place too") {
  const Stream blocking(0);
  const Memory device(kBytes);
  const Memory pinned(kBytes, FUNDAL_SPACE_PINNED);
  expect_ok(set_bytes(pinned.data(), kBytes, 1, blocking));
  expect_ok(set_bytes(pinned.data(), kBytes, 2));
  blocking.sync();
  expect_same(seen_by_host(pinned), all(kBytes, 2));

  device.write(all(kBytes, 3));
  const Batch batch;
  const fundal_view dst = dense(pinned.data(), 1, {kBytes});
  const fundal_view src = dense(device.data(), 1, {kBytes});
  expect_ok(fundal_batch_add(batch, &dst, &src));
  expect_ok(fundal_batch_run(batch, nullptr));
  expect_same(seen_by_host(pinned), all(kBytes, 3));
}

TEST_CASE("A stream of another device still orders a copy", "[.devices]") {
  const Stream stream;
  const Memory pinned(kBytes, FUNDAL_SPACE_PINNED);
  const Memory there(kBytes, FUNDAL_SPACE_DEVICE, nullptr, 1);
  pinned.write(all(kBytes, 0));
  expect_ok(set_bytes(pinned.data(), kBytes, 6, stream));
  expect_ok(fundal_memcpy(there.data(), pinned.data(), kBytes, stream));
  expect_same(there.read(), all(kBytes, 6));
}

TEST_CASE("A freed block is not reused under work that is still queued", "[pool]") {
  expect_ok(fundal_pool_trim());
  constexpr int64_t kWholeSlab = 32 * MiB;
  const Stream writer;
  const Stream other;
  void* old_block = nullptr;
  expect_ok(fundal_alloc(&old_block, kWholeSlab, nullptr));
  expect_ok(set_bytes(old_block, kWholeSlab, 1, writer));
  expect_ok(set_bytes(old_block, kWholeSlab, 1, writer));
  expect_ok(set_bytes(old_block, kWholeSlab, 1, writer));

  const bool plainly = GENERATE(true, false);
  fundal_stream next = plainly || GENERATE(true, false) ? nullptr : fundal_stream{other};
  expect_ok(fundal_free_on(old_block, plainly ? nullptr : fundal_stream{writer}));
  const fundal_alloc_options options = on_stream(next);
  void* new_block = nullptr;
  expect_ok(fundal_alloc(&new_block, kWholeSlab, &options));
  CHECK(new_block == old_block);
  expect_ok(set_bytes(new_block, kWholeSlab, 0, next));
  expect_ok(fundal_stream_sync(next));
  expect_ok(fundal_sync());
  expect_same(read(new_block, kWholeSlab), all(kWholeSlab, 0));
  expect_ok(fundal_free(new_block));
}

TEST_CASE("Freed or unpinned host memory outlives its queued copies") {
  const Stream stream;
  const Memory device(8 * MiB);
  expect_ok(fundal_pool_trim());
  SECTION("freed") {
    {
      const Memory pinned(8 * MiB, FUNDAL_SPACE_PINNED);
      std::memset(pinned.data(), 1, 8 * MiB);
      expect_ok(fundal_memcpy(device.data(), pinned.data(), 8 * MiB, stream));
    }
    const Memory reused(8 * MiB, FUNDAL_SPACE_PINNED);
    std::memset(reused.data(), 2, 8 * MiB);
  }
  SECTION("unpinned") {
    Bytes host = all(8 * MiB, 1);
    expect_ok(fundal_pin(host.data(), host.size()));
    expect_ok(fundal_memcpy(device.data(), host.data(), host.size(), stream));
    expect_ok(fundal_unpin(host.data()));
    std::ranges::fill(host, std::byte{2});
  }
  stream.sync();
  expect_same(device.read(), all(8 * MiB, 1));
}

TEST_CASE("Events measure time") {
  const Stream stream;
  const Event start;
  const Event stop;
  const Event untimed(FUNDAL_EVENT_NO_TIMING);
  const Memory device(kBytes);
  double seconds = -1;
  expect_failure(fundal_event_elapsed(start, stop, &seconds), 108, {"recorded"});
  expect_ok(fundal_event_record(start, stream));
  expect_ok(set_bytes(device.data(), kBytes, 1, stream));
  expect_ok(fundal_event_record(stop, stream));
  expect_ok(fundal_event_elapsed(start, stop, &seconds));
  CHECK(seconds > 0);

  const Stream other;
  expect_ok(fundal_event_record(start, other));
  expect_ok(fundal_event_record(stop, stream));
  expect_ok(fundal_event_elapsed(start, stop, &seconds));
  int done = 0;
  expect_ok(fundal_event_query(start, &done));
  CHECK(done == 1);
  expect_failure(fundal_event_elapsed(start, untimed, &seconds), 108, {"without timing"});
}

TEST_CASE("Destroyed streams and events are refused, by handle and by native handle") {
  const Memory device(8);
  const Memory pinned(8, FUNDAL_SPACE_PINNED);
  device.write(all(8, 1));
  fundal_stream stream = nullptr;
  fundal_stream wrapper = nullptr;
  fundal_event event = nullptr;
  void* native = nullptr;
  expect_ok(fundal_stream_create(&stream, FUNDAL_STREAM_NON_BLOCKING, -100));
  expect_ok(fundal_event_create(&event, 0));
  expect_ok(fundal_stream_native(stream, &native));
  expect_ok(fundal_stream_wrap(&wrapper, native, 0));
  expect_ok(fundal_memcpy(pinned.data(), device.data(), 8, wrapper));
  expect_ok(fundal_stream_destroy(stream));
  expect_same(seen_by_host(pinned), all(8, 1));
  expect_ok(fundal_event_destroy(event));

  expect_failure(set_bytes(device.data(), 8, 2, stream), 108, {"fundal_fill", "stream", "destroyed"});
  expect_failure(fundal_free_on(device.data(), stream), 108, {"destroyed"});
  expect_failure(fundal_stream_sync(wrapper), 108, {"destroyed"});
  expect_failure(fundal_stream_destroy(stream), 108, {"destroyed"});
  expect_failure(fundal_stream_wrap(&wrapper, native, 0), 108, {"destroyed"});
  expect_failure(fundal_event_record(event, nullptr), 108, {"event", "destroyed"});
  expect_failure(fundal_stream_create(&stream, 8, 0), 108, {"flags=8"});
  expect_same(device.read(), all(8, 1));
}

TEST_CASE("Copies between devices, with and without peer access", "[.devices]") {
  REQUIRE(device_count() >= 3);
  const int peer = GENERATE(1, 2);
  const Extents shape{700, 900};
  const std::vector<int> perm = GENERATE(std::vector{0, 1}, std::vector{1, 0});
  const Bytes values = random_bytes(8 * shape[0] * shape[1], 1);
  const Memory pinned(std::ssize(values), FUNDAL_SPACE_PINNED);
  const Memory here(pinned.size());
  const Memory there(pinned.size(), FUNDAL_SPACE_DEVICE, nullptr, peer);
  pinned.write(values);
  here.write(all(here.size(), 0));
  const Stream stream(0);
  fundal_stream order = GENERATE(true, false) ? fundal_stream{stream} : nullptr;

  expect_ok(fundal_memcpy(here.data(), pinned.data(), values.size(), stream));
  expect_ok(fundal_permute(there.data(), here.data(), 8, 2, shape.data(), perm.data(), order));
  if (order != nullptr) stream.sync();
  expect_same(there.read(), gathered(permuted(dense(values.data(), 8, shape), perm)));
  CHECK(stats(peer).bytes == there.size());
}

TEST_CASE("A block stays with its device, and the current device with its thread", "[.devices]") {
  expect_ok(fundal_pool_trim());
  constexpr int64_t kWholeSlab = 32 * MiB;
  void* block = nullptr;
  expect_ok(fundal_alloc(&block, kWholeSlab, nullptr));
  expect_ok(fundal_set_device(1));
  expect_ok(set_bytes(block, 100, 4));
  expect_same(read(block, 100), all(100, 4));
  expect_ok(fundal_free(block));
  const Memory on_one(8);
  int current = -1;
  expect_ok(fundal_get_device(&current));
  CHECK(current == 1);
  CHECK(stats(1).allocs == 1);
  CHECK(stats(0).allocs == 0);

  void* again = nullptr;
  std::jthread([&] { again = Memory(kWholeSlab).data(); }).join();
  CHECK(again == block);
  expect_failure(fundal_set_device(device_count()), 102, {"no device"});
  expect_ok(fundal_set_device(0));
}
