#include <atomic>
#include <list>
#include <thread>

#include "support/catch.hpp"

using namespace support;

TEST_CASE("Blocks are aligned, distinct and counted as requested") {
  const fundal_stats before = stats();
  {
    const Memory a(100);
    const Memory b(400, FUNDAL_SPACE_PINNED);
    const Memory c(3 * MiB + 1, FUNDAL_SPACE_MANAGED);
    const Memory empty(0);
    const Memory also_empty(0);
    for (const Memory* block : {&a, &b, &c, &empty}) CHECK(reinterpret_cast<std::uintptr_t>(block->data()) % 256 == 0);
    CHECK(empty.data() != nullptr);
    CHECK(empty.data() != also_empty.data());
    CHECK(stats().allocs == before.allocs + 5);
    CHECK(stats().bytes == before.bytes + 501 + 3 * MiB);
    CHECK(stats(FUNDAL_CURRENT_DEVICE).bytes == stats().bytes);
    CHECK(stats().reserved_bytes >= stats().bytes);
  }
  CHECK(stats().allocs == before.allocs);
  CHECK(stats().bytes == before.bytes);
  CHECK(stats().peak_bytes >= 501 + 3 * MiB);
  expect_ok(fundal_pool_trim());
  CHECK(stats().reserved_bytes == 0);
}

TEST_CASE("The host can use pinned and managed memory") {
  const Memory block(1000, GENERATE(as<int>(), FUNDAL_SPACE_PINNED, FUNDAL_SPACE_MANAGED));
  const Memory device(1000);
  std::memset(block.data(), 7, 1000);
  expect_ok(fundal_memcpy(device.data(), block.data(), 1000, nullptr));
  expect_same(device.read(), all(1000, 7));
  expect_ok(set_bytes(block.data(), 1000, 9));
  CHECK(block.data()[999] == std::byte{9});
}

TEST_CASE("A bad allocation names the call, the label and the value") {
  const Memory big(5 * MiB, FUNDAL_SPACE_DEVICE, "big one");
  const fundal_stats before = stats();
  void* block = &block;
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.label = "u";

  expect_failure(fundal_alloc(&block, SIZE_MAX, &options), 101, {"fundal_alloc", "\"u\"", "overflows"});
  CHECK(block == nullptr);
  expect_failure(fundal_alloc(&block, std::size_t{1} << 50, &options), 101, {"\"u\"", "1 PiB", "free of", "big one"});
  expect_failure(fundal_alloc(nullptr, 8, &options), 108, {"ptr"});
  options.space = FUNDAL_SPACE_MANAGED;
  expect_failure(fundal_alloc(&block, std::size_t{1} << 50, &options), 101, {"\"u\""});
  options.space = 3;
  expect_failure(fundal_alloc(&block, 8, &options), 108, {"space=3", "\"u\""});
  options.space = FUNDAL_SPACE_DEVICE;
  options.device = GENERATE(-1, 99);
  expect_failure(fundal_alloc(&block, 8, &options), 102, {"device " + std::to_string(options.device), "\"u\""});
  options.device = 0;
  const std::string long_label(FUNDAL_MAX_LABEL + 1, 'x');
  options.label = long_label.c_str();
  expect_failure(fundal_alloc(&block, 8, &options), 108, {"label", "4096"});
  options.size = 0;
  expect_failure(fundal_alloc(&block, 8, &options), 108, {"size=0"});

  CHECK(stats().allocs == before.allocs);
  expect_ok(fundal_alloc(&block, 8, nullptr));
  expect_ok(fundal_free(block));
}

TEST_CASE("Only a live block can be freed") {
  const Memory keeper(1000, FUNDAL_SPACE_DEVICE, "keeper");
  keeper.write(all(1000, 3));
  void* block = nullptr;
  expect_ok(fundal_alloc(&block, 64, nullptr));
  expect_ok(fundal_free(block));
  expect_failure(fundal_free(block), 103, {"fundal_free", "freed"});
  expect_failure(fundal_free(keeper.data() + 8), 103, {"8 bytes into", "keeper"});
  expect_failure(fundal_free(static_cast<void*>(&block)), 103, {"not allocated by FUNDAL"});
  expect_ok(fundal_free(nullptr));
  expect_same(keeper.read(), all(1000, 3));
}

TEST_CASE("Replace checks its arguments, then frees, then allocates") {
  void* block = nullptr;
  expect_ok(fundal_replace(&block, 100, nullptr));
  expect_ok(fundal_replace(&block, 300, nullptr));
  CHECK(stats().bytes == 300);

  void* const kept = block;
  expect_failure(fundal_replace(&block, SIZE_MAX, nullptr), 101, {"fundal_replace"});
  CHECK(block == kept);
  void* foreign = static_cast<void*>(&block);
  expect_failure(fundal_replace(&foreign, 8, nullptr), 103, {});
  CHECK(foreign == static_cast<void*>(&block));

  expect_failure(fundal_replace(&block, std::size_t{1} << 50, nullptr), 101, {"out of memory"});
  CHECK(block == nullptr);
  CHECK(stats().allocs == 0);
}

TEST_CASE("A replaced block keeps its label, unless it is given another") {
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  void* block = nullptr;
  for (const auto& [given, expected] : {std::pair<const char*, std::string>{"u", "u"}, {nullptr, "u"}, {"v", "v"}}) {
    options.label = given;
    expect_ok(fundal_replace(&block, 100, &options));
    expect_text(lines_from(fundal_alloc_report).at(0), {"label=\"" + expected + '"'});
  }
  expect_ok(fundal_free(block));
}

TEST_CASE("The report is in allocation order, and labels stay text on one line") {
  const std::string long_label(FUNDAL_MAX_LABEL, 'y');
  const Memory first(24, FUNDAL_SPACE_DEVICE, "ρ {} %s \"q\"\n\xFF");
  const Memory second(8, FUNDAL_SPACE_PINNED, long_label.c_str());
  const std::vector<std::string> lines = lines_from(fundal_alloc_report);
  REQUIRE(lines.size() == 3);
  expect_text(lines[0],
              {"FUNDAL live allocation: address=0x0000", R"( bytes=24 device=0 label="ρ {} %s "q"\x0A\xFF")"});
  expect_text(lines[1], {long_label});
  CHECK(lines[2] == "FUNDAL live allocations: 2 (32 bytes)");
}

TEST_CASE("Structs from older and newer headers are served") {
  const Memory block(8);
  fundal_stats older = FUNDAL_STATS_INIT;
  older.size = offsetof(fundal_stats, peak_bytes);
  older.peak_bytes = -1;
  expect_ok(fundal_get_stats(FUNDAL_ALL_DEVICES, &older));
  CHECK(older.bytes == 8);
  CHECK(older.peak_bytes == -1);

  struct {
    fundal_stats known;
    int64_t later;
  } newer{FUNDAL_STATS_INIT, -1};
  newer.known.size = sizeof newer;
  expect_ok(fundal_get_stats(FUNDAL_ALL_DEVICES, &newer.known));
  CHECK(newer.known.allocs == 1);
  CHECK(newer.later == -1);
}

TEST_CASE("Churn takes no more memory from the back end", "[pool]") {
  int64_t after_first_round = 0;
  for (int round = 0; round < 1000; ++round) {
    const Memory a(1032);
    const Memory b(1032);
    if (round == 0) after_first_round = stats().backend_allocs;
  }
  CHECK(stats().backend_allocs == after_first_round);
}

TEST_CASE("The memory limit holds, and copies still work at it", "[.limit]") {
  fundal_device_info info = FUNDAL_DEVICE_INFO_INIT;
  expect_ok(fundal_get_device_info(0, &info));
  REQUIRE(info.memory_total == 64 * MiB);
  {
    const Memory idle(30 * MiB);
  }
  const Memory full(64 * MiB);
  void* block = nullptr;
  expect_failure(fundal_alloc(&block, 1, nullptr), 101, {"0 bytes free of 64 MiB"});

  constexpr int64_t kSide = 1024;
  const Bytes values = random_bytes(8 * MiB, 1);
  expect_ok(transpose_square(kSide, full.data(), values.data(), nullptr));
  expect_same(read(full.data(), 8 * MiB), gathered(permuted(dense(values.data(), 8, {kSide, kSide}), {1, 0})));
  expect_ok(transpose_square(kSide, full.data(), full.data(), nullptr));
  expect_same(read(full.data(), 8 * MiB), values);
}

TEST_CASE("Idle memory is capped", "[.keep]") {
  std::list<Memory> blocks;
  for (int k = 0; k < 10; ++k) blocks.emplace_back(40 * MiB);
  blocks.clear();
  CHECK(stats().reserved_bytes == 80 * MiB);

  const Stream stream;
  const fundal_alloc_options options = on_stream(stream);
  void* block = nullptr;
  expect_ok(fundal_alloc(&block, 200 * MiB, &options));
  expect_ok(fundal_free_on(block, stream));
  expect_ok(fundal_sync());
  CHECK(stats().reserved_bytes <= 100 * MiB);
}

TEST_CASE("Sixteen threads start the library and churn", "[.threads]") {
  std::atomic<int> faults{0};
  const auto churn = [&](int thread) {
    for (int round = 0; round < from_environment("TEST_ROUNDS", 10'000); ++round) {
      const Bytes values = all(1 + (round * 37 + thread) % 2000, thread + round);
      const Memory block(std::ssize(values));
      block.write(values);
      if (block.read() != values) ++faults;
    }
  };
  std::list<std::jthread> threads;
  for (int thread = 0; thread < 16; ++thread) threads.emplace_back(churn, thread);
  threads.clear();
  CHECK(faults == 0);
  CHECK(stats().allocs == 0);
  CHECK(stats().bytes == 0);
}

TEST_CASE("The address table") {
  const Bytes host(100);
  void* found = nullptr;
  const auto lookup = [&](const void* address) {
    expect_ok(fundal_lookup(address, &found));
    return found;
  };
  {
    const Memory a(100, FUNDAL_SPACE_DEVICE, "a");
    const Memory b(100);
    expect_ok(fundal_associate(host.data(), a.data(), 100));
    expect_ok(fundal_associate(&host[50], a.data() + 50, 50));
    expect_failure(fundal_associate(&host[60], a.data() + 60, 41), 103, {"\"a\""});
    expect_failure(fundal_associate(host.data(), nullptr, 0), 108, {"device"});
    CHECK(lookup(&host[50]) == a.data() + 50);
    CHECK(lookup(&host[60]) == nullptr);
    expect_ok(fundal_associate(host.data(), b.data(), 0));
    CHECK(lookup(host.data()) == b.data());
    expect_ok(fundal_deassociate(host.data()));
    CHECK(lookup(host.data()) == nullptr);
  }
  CHECK(lookup(&host[50]) == nullptr);
}
