// The library beside a user's own CUDA code.
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <list>
#include <thread>

#include "kernels.hpp"
#include "support/catch.hpp"

using namespace support;

namespace {

constexpr int64_t kWholeSlab = 32 * MiB;

struct Wrapped : Owned<fundal_stream, fundal_stream_destroy> {
  explicit Wrapped(void* native) : Owned(fundal_stream_wrap, native, 0U) {}
};

}  // namespace

TEST_CASE("A block is not reused under the user's running kernel") {
  expect_ok(fundal_pool_trim());
  void* const stream = user::create_non_blocking_stream();
  void* old_address = nullptr;
  {
    const Memory a(kWholeSlab);
    user::fill_slowly(old_address = a.data(), kWholeSlab, 1, stream);
  }
  const Memory b(kWholeSlab);
  expect_ok(set_bytes(b.data(), kWholeSlab, 0));
  user::sync(stream);
  CHECK(b.data() == old_address);
  CHECK(user::count_other_than(b.data(), kWholeSlab, 0, stream) == 0);
  user::destroy_stream(stream);
}

TEST_CASE("Two threads on cudaStreamPerThread see only their own values") {
  std::atomic<int64_t> faults{0};
  const auto work = [&](int value) {
    void* const native = user::per_thread_stream();
    const Wrapped stream(native);
    const fundal_alloc_options options = on_stream(stream);
    for (int round = 0; round < 20; ++round) {
      void* block = nullptr;
      must(fundal_alloc(&block, kWholeSlab, &options));
      must(set_bytes(block, kWholeSlab, value, stream));
      user::fill_slowly(block, 1, value, native);
      faults += user::count_other_than(block, kWholeSlab, value, native);
      user::fill_slowly(block, kWholeSlab, value, native);
      must(fundal_free_on(block, stream));
    }
  };
  std::list<std::jthread> threads;
  for (const int value : {1, 2}) threads.emplace_back(work, value);
  threads.clear();
  CHECK(faults == 0);
}

TEST_CASE("Blocking uploads and fills are complete when they return") {
  const int64_t bytes = GENERATE(60 * KiB, 4 * MiB);
  void* const stream = user::create_non_blocking_stream();
  const Memory device(bytes);
  for (int round = 0; round < 200; ++round) {
    device.write(all(bytes, round));
    REQUIRE(user::count_other_than(device.data(), bytes, round, stream) == 0);
    expect_ok(set_bytes(device.data(), bytes, round + 50));
    REQUIRE(user::count_other_than(device.data(), bytes, round + 50, stream) == 0);
  }
  user::destroy_stream(stream);
}

TEST_CASE("A transposing pinned copy returns while the stream is still busy") {
  const Stream stream;
  const Memory device(8 * MiB);
  const Memory pinned(8 * MiB, FUNDAL_SPACE_PINNED);
  constexpr int64_t kSide = 1024;
  int done = 1;
  for (int round = 0; round < 2; ++round) {  // the first may have to grow the pool
    for (int k = 0; k < 100; ++k) user::fill_slowly(device.data(), 8 * MiB, 3, stream.native());
    expect_ok(transpose_square(kSide, pinned.data(), device.data(), stream));
    expect_ok(transpose_square(kSide, device.data(), pinned.data(), stream));
    expect_ok(fundal_stream_query(stream, &done));
    stream.sync();
  }
  CHECK(done == 0);
  expect_same(pinned.read(), all(8 * MiB, 3));
}

TEST_CASE("A failed allocation leaves no error behind for the user's next launch") {
  const Memory device(100);
  void* block = nullptr;
  CHECK(fundal_alloc(&block, std::size_t{1} << 50, nullptr) == FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED);
  CHECK_NOTHROW(user::fill_slowly(device.data(), 100, 1, nullptr));
  CHECK(stats().allocs == 1);
}

TEST_CASE("The user's own device and pinned memory is recognised") {
  const Extents shape{300, 200};
  const std::vector swap{1, 0};
  const Bytes values = random_bytes(8 * shape[0] * shape[1], 1);
  void* const device = user::allocate(values.size(), false);
  void* const pinned = user::allocate(values.size(), true);
  expect_ok(fundal_memcpy(device, values.data(), values.size(), nullptr));
  expect_ok(fundal_permute(pinned, device, 8, 2, shape.data(), swap.data(), nullptr));
  expect_same(read(pinned, std::ssize(values)), gathered(permuted(dense(values.data(), 8, shape), swap)));

  expect_failure(fundal_free(device), 103, {"not allocated by FUNDAL"});
  expect_ok(fundal_set_registry_policy("error"));
  expect_failure(fundal_memcpy(pinned, device, 8, nullptr), 103, {"policy"});
  expect_ok(fundal_set_registry_policy("warn"));
  user::release(device, false);
  user::release(pinned, true);
}

TEST_CASE("Pooled memory can be shared with another process") {
  expect_ok(fundal_pool_trim());
  const Memory buffer(MiB);
  expect_ok(set_bytes(buffer.data(), MiB, 77));
  const user::IpcHandle handle = user::export_memory(buffer.data());
  const std::string command = "'" + std::filesystem::read_symlink("/proc/self/exe").string() + "' '[importer]'";
  FILE* const importer = popen(command.c_str(), "w");  // NOLINT(cert-env33-c)
  REQUIRE(importer != nullptr);
  CHECK(std::fwrite(handle.data(), handle.size(), 1, importer) == 1);
  CHECK(pclose(importer) == 0);
}

TEST_CASE("The other process of the test above", "[.importer]") {
  user::IpcHandle handle{};
  REQUIRE(std::cin.read(handle.data(), handle.size()));
  CHECK(user::count_other_than(user::import_memory(handle), MiB, 77, nullptr) == 0);
}

TEST_CASE("Kernels can take half a heap, then exhaust it, and the host hears of it", "[heap]") {
  const Heap heap(64 * MiB);
  CHECK(user::drain_heap(heap, 8192, 4096) == 8192);
  CHECK(heap.stats().bytes == 32 * MiB);
  CHECK(heap.stats().failed_requests == 0);
  const int64_t granted = user::drain_heap(heap, 16384, 4096);
  CHECK(granted == 8192);
  CHECK(heap.stats().failed_requests == 16384 - granted);
}

TEST_CASE("Live heap blocks of many threads never overlap", "[heap]") {
  const Heap heap(GENERATE(4 * MiB, 512 * MiB));
  CHECK(user::churn_heap(heap, 256 * 400, 8) == 0);
  CHECK(heap.stats().bytes == 0);
  CHECK(heap.stats().bad_frees == 0);
  CHECK(heap.stats().peak_bytes > 2 * MiB);
  CHECK(user::drain_heap(heap, 256, static_cast<int>(heap.stats().capacity / 2 + 64)) <= 1);
}
