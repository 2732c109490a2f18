// Plausible mistakes in C, and uses that once fell off a cliff.
#include <algorithm>
#include <numeric>
#include <random>

#include "support/catch.hpp"

using namespace support;

TEST_CASE("A constant of another family is refused by its name") {
  fundal_stream stream = nullptr;
  fundal_event event = nullptr;
  expect_failure(fundal_init(0, FUNDAL_STREAM_NON_BLOCKING), 108, {"(FUNDAL_STREAM_NON_BLOCKING)", "FUNDAL_INIT_"});
  expect_failure(fundal_init(FUNDAL_INIT_REQUIRE_DEVICE, 0), 108, {"local_rank", "FUNDAL_INIT_REQUIRE_DEVICE"});
  expect_failure(fundal_init(0, 64), 108, {"flags=64"});
  expect_failure(fundal_stream_create(&stream, FUNDAL_EVENT_BLOCKING_SYNC, 0), 108, {"FUNDAL_EVENT_BLOCKING_SYNC"});
  expect_failure(fundal_stream_create(&stream, 0, FUNDAL_STREAM_NON_BLOCKING), 108, {"priority"});
  expect_failure(fundal_stream_wrap(&stream, nullptr, FUNDAL_STREAM_NON_BLOCKING), 108, {"FUNDAL_WRAP_"});
  expect_failure(fundal_event_create(&event, FUNDAL_SPACE_PINNED), 108, {"FUNDAL_SPACE_PINNED"});

  void* block = nullptr;
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.space = FUNDAL_TYPE_INT8;
  expect_failure(fundal_alloc(&block, 8, &options), 108, {"space=", "FUNDAL_TYPE_INT8"});

  double values[2] = {1, 2};
  const fundal_view view = dense(values, 8, {2});
  int64_t position = 0;
  expect_failure(fundal_find(&position, FUNDAL_REDUCE_MIN, &view, FUNDAL_TYPE_REAL64, nullptr), 108, {"what="});
  expect_failure(fundal_find(&position, FUNDAL_FIND_MIN, &view, sizeof(double), nullptr), 108, {"type 8"});
  const Mirror mirror(values, sizeof values);
  expect_failure(fundal_mirror_attach(mirror, values, 8, nullptr, 8, 1), 108, {"FUNDAL_MIRROR_STRUCTS"});
}

TEST_CASE("The vendors' own flags have their meaning") {
  const Stream stream(1);
  const Event timed(1);
  const Event untimed(2);
  expect_ok(fundal_event_record(timed, stream));
  expect_ok(fundal_event_record(untimed, stream));
  double seconds = 0;
  expect_ok(fundal_event_elapsed(timed, timed, &seconds));
  expect_failure(fundal_event_elapsed(timed, untimed, &seconds), 108, {"without timing"});
}

TEST_CASE("Strides that count elements are refused") {
  const Memory memory(64);
  const fundal_view whole = dense(memory.data(), 8, {4});
  fundal_view every_other = dense(memory.data() + 32, 8, {4});
  every_other.stride[0] = GENERATE(2, -1);
  expect_failure(fundal_copy(&whole, &every_other, nullptr), 108, {"source", "strides are in bytes"});
}

TEST_CASE("A replaced block keeps its space, unless it is given another") {
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.space = FUNDAL_SPACE_PINNED;
  void* block = nullptr;
  expect_ok(fundal_alloc(&block, 8, &options));
  const fundal_alloc_options only_label = FUNDAL_ALLOC_OPTIONS_INIT;
  expect_ok(fundal_replace(&block, 16, GENERATE(true, false) ? &only_label : nullptr));
  expect_ok(set_bytes(block, 16, 7));
  CHECK(static_cast<const char*>(block)[15] == 7);
  expect_ok(fundal_free(block));
}

TEST_CASE("A mirror takes very many components of one object, in any order, and finds their aliases") {
  constexpr std::size_t kCount = 100'000;
  std::vector<int64_t> values(kCount);
  std::iota(values.begin(), values.end(), 0);
  std::vector<int64_t> order = values;
  const bool is_shuffled = GENERATE(false, true);
  if (is_shuffled) std::ranges::shuffle(order, std::mt19937(1));

  std::vector<int64_t*> object(kCount + 1);
  const std::size_t bytes = object.size() * sizeof(void*);
  const Mirror mirror(object.data(), bytes);
  const auto point = [&](int64_t k) { return object[unsigned_size(k)] = &values[unsigned_size(k)]; };
  if (is_shuffled) std::ranges::for_each(order, point);
  for (const int64_t k : order) {
    const fundal_view component = dense(point(k), 8, {1});
    must(fundal_mirror_attach(mirror, object.data(), bytes, &component, sizeof(void*), 0));
  }
  object.back() = object[5];
  const fundal_view longer_alias = dense(object.back(), 8, {2});
  expect_ok(fundal_mirror_attach(mirror, object.data(), bytes, &longer_alias, sizeof(void*), 0));
  expect_ok(fundal_mirror_to_device(mirror));

  void* on_device = nullptr;
  std::vector<int64_t*> pointers(object.size());
  expect_ok(fundal_mirror_device_ptr(mirror, &on_device));
  expect_ok(fundal_memcpy(static_cast<void*>(pointers.data()), on_device, bytes, nullptr));
  CHECK(std::ranges::equal(pointers, object, std::not_equal_to<>()));
  CHECK(pointers.back() == pointers[5]);
  for (const std::size_t k : {std::size_t{0}, std::size_t{5}, kCount - 1}) {
    expect_same(read(pointers[k], 8), read(&values[k], 8));
  }
  expect_ok(fundal_mirror_from_device(mirror));
}

TEST_CASE("After a mesh has coarsened, its memory serves one large array", "[.coarsening]") {
  fundal_device_info info = FUNDAL_DEVICE_INFO_INIT;
  must(fundal_get_device_info(0, &info));
  const int64_t bytes = GENERATE(as<int64_t>(), 200'000, 1'000'000, MiB, 5 * MiB);
  CAPTURE(bytes);
  std::vector<std::unique_ptr<Memory>> patches(unsigned_size(info.memory_total / 10 * 8 / bytes));
  for (auto& patch : patches) patch = std::make_unique<Memory>(bytes, FUNDAL_SPACE_DEVICE, "patch");
  for (std::size_t k = 0; k < patches.size(); ++k) {
    if (k % 10 != 0) patches[k].reset();
  }
  const int64_t unused = info.memory_total - stats().bytes;
  void* large = nullptr;
  expect_failure(fundal_alloc(&large, unsigned_size(unused + 1), nullptr), 101, {"live allocations hold", "patch"});
  expect_ok(fundal_alloc(&large, unsigned_size(unused - info.memory_total / 10), nullptr));
  expect_ok(fundal_free(large));
}
