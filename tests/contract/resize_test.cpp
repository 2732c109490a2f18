#include "support/arenas.hpp"

using namespace support;

namespace {

fundal_view allocated(int64_t size, const Extents& shape, int space = FUNDAL_SPACE_DEVICE) {
  fundal_view array = dense(nullptr, size, shape);
  const fundal_alloc_options options{sizeof options, FUNDAL_CURRENT_DEVICE, space, nullptr, "growing"};
  must(fundal_alloc(&array.data, unsigned_size(size * element_count(array)), &options));
  return array;
}

fundal_status resize_to(fundal_view& array, int64_t count, const void* element = nullptr) {
  const int64_t upper = count - 1;
  return fundal_resize(&array, nullptr, nullptr, &upper, element, nullptr);
}

}  // namespace

TEST_CASE("A resize keeps the elements whose indices are in both arrays, and fills the others") {
  RandomViews random(seed());
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_ROUNDS", 3000) / 15; ++round) {
    CAPTURE(seed(), round);
    const int64_t size = random.element_size();
    const std::size_t rank = unsigned_size(1 + random.below(4));
    Extents old_lower(rank);
    Extents old_shape(rank);
    Extents lower(rank);
    Extents upper(rank);
    Extents shape(rank);
    for (std::size_t k = 0; k < rank; ++k) {
      old_lower[k] = random.below(7) - 3;
      lower[k] = random.below(7) - 3;
      old_shape[k] = random.below(12);
      shape[k] = random.below(12);
      upper[k] = lower[k] + shape[k] - 1;
    }
    fundal_view array = allocated(size, old_shape, FUNDAL_SPACE_DEVICE + static_cast<int>(random.below(3)));
    const Bytes values = random_bytes(size * element_count(array), 1);
    const Bytes element = random_bytes(size, 2);
    expect_ok(fundal_memcpy(array.data, values.data(), values.size(), nullptr));

    const fundal_stream on = random.one_in(2) ? fundal_stream{stream} : nullptr;
    expect_ok(fundal_resize(&array, old_lower.data(), lower.data(), upper.data(), element.data(), on));
    stream.sync();

    REQUIRE(extents_of(array) == shape);
    const fundal_view old = dense(values.data(), size, old_shape);
    Bytes expected;
    for (int64_t number = 0; number < element_count(array); ++number) {
      int64_t offset = 0;
      int64_t rest = number;
      bool is_kept = true;
      for (std::size_t k = 0; k < rank; rest /= shape[k++]) {
        const int64_t old_index = lower[k] + rest % shape[k] - old_lower[k];
        is_kept = is_kept && old_index >= 0 && old_index < old_shape[k];
        offset += old_index * old.stride[k];
      }
      std::copy_n(is_kept ? values.data() + offset : element.data(), size, std::back_inserter(expected));
    }
    expect_same(read(array.data, std::ssize(expected)), expected);
    expect_text(lines_from(fundal_alloc_report).front(), {"growing"});
    expect_ok(fundal_free(array.data));
  }
}

TEST_CASE("A resize of a section, of a freed array or to an impossible size changes nothing") {
  fundal_view array = allocated(1, {100});
  expect_ok(set_bytes(array.data, 100, 3));
  fundal_view part = section(array, 0, 0, 50);
  expect_failure(resize_to(part, 200), 103, {"section", "growing"});
  expect_failure(resize_to(array, INT64_MAX), 101, {"growing"});
  expect_failure(resize_to(array, GiB * MiB / 16), 101, {"growing"});
  REQUIRE(extents_of(array) == Extents{100});
  expect_same(read(array.data, 100), all(100, 3));
  expect_ok(fundal_free(array.data));
  expect_failure(resize_to(array, 200), 103, {"freed"});
}

TEST_CASE("A plain resize keeps what a non-blocking stream has yet to write") {
  constexpr int64_t kBytes = 32 * MiB;
  const Stream writer;
  fundal_view array = allocated(1, {kBytes}, GENERATE(int{FUNDAL_SPACE_DEVICE}, int{FUNDAL_SPACE_PINNED}));
  for (const int value : {1, 2, 3, 4}) expect_ok(set_bytes(array.data, kBytes, value, writer));
  expect_ok(resize_to(array, kBytes + 1));
  expect_same(read(array.data, kBytes), all(kBytes, 4));
  expect_ok(fundal_free(array.data));
}

TEST_CASE("A plain resize cannot wait during a capture, and changes nothing", "[graph]") {
  const Stream captured;
  fundal_view array = allocated(1, {100}, FUNDAL_SPACE_DEVICE);
  expect_ok(fundal_graph_begin(captured));
  expect_ok(set_bytes(array.data, 100, 3, captured));
  expect_failure(resize_to(array, 200), 108, {"captured"});
  expect_ok(fundal_graph_run(Graph(captured), nullptr));
  expect_same(read(array.data, array.extent[0]), all(100, 3));
  expect_ok(fundal_free(array.data));
}

TEST_CASE("An array grows by 10% a step to 90% of the memory, with its data intact", "[.limit]") {
  constexpr int64_t kLimit = 64 * MiB;
  Bytes expected = random_bytes(MiB, 1);
  fundal_view array = allocated(1, {MiB});
  expect_ok(fundal_memcpy(array.data, expected.data(), expected.size(), nullptr));
  for (int step = 1; std::ssize(expected) < kLimit * 9 / 10; ++step) {
    const auto element = static_cast<std::byte>(step);
    expected.resize(expected.size() * 11 / 10, element);
    expect_ok(resize_to(array, std::ssize(expected), &element));
  }
  expect_failure(resize_to(array, kLimit + 1), 101, {"growing"});
  REQUIRE(array.extent[0] == std::ssize(expected));
  expect_same(read(array.data, array.extent[0]), expected);
  expect_ok(fundal_free(array.data));
}
