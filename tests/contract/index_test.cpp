// Indices that are made from positions and masks in any memory, against plain loops.
#include <numeric>

#include "support/arenas.hpp"

using namespace support;

namespace {

struct Selection : Owned<fundal_index, fundal_index_destroy> {
  Selection(int64_t* count, const fundal_view& mask, fundal_stream stream = nullptr)
      : Owned(fundal_index_select, count, &mask, stream) {}
};

// Around the lengths that one thread, one word of marks and one block take, and several blocks.
int64_t random_length(RandomViews& random) {
  constexpr std::array<int64_t, 9> kEdges{1, 15, 32, 256, 2048, 3840, 4096, 8192, 3 * 8192};
  return random.one_in(2) ? kEdges.at(unsigned_size(random.below(kEdges.size()))) + random.below(3) - 1
                          : random.below(int64_t{2} << random.below(15));
}

// Writes the values to a block, forwards or backwards and with or without gaps.
template <class Value>
fundal_view placed(RandomViews& random, const Memory& block, const std::vector<Value>& values) {
  const int64_t count = std::ssize(values);
  const int64_t step = random.one_in(3) ? 2 : 1;
  fundal_view view = dense(block.data() + (random.one_in(10) ? 1 : 0), sizeof(Value), {step * count});
  view = random.one_in(4) && count > 0 ? section(view, 0, step * count - 1, count, -step)
                                       : section(view, 0, 0, count, step);
  const fundal_view source = dense(values.data(), sizeof(Value), {count});
  expect_ok(fundal_copy(&view, &source, nullptr));
  return view;
}

// What a gather from 0, 1, 2, ... gives.
std::vector<int> positions_of(fundal_index index, int64_t count, int64_t extent, const Memory& block) {
  std::vector<int> numbers(unsigned_size(extent));
  std::iota(numbers.begin(), numbers.end(), 0);
  block.write(bytes_of(numbers));
  std::vector<int> result(unsigned_size(count));
  const fundal_view dst = dense(result.data(), 4, {count});
  const fundal_view src = dense(block.data(), 4, {extent});
  expect_ok(fundal_gather(&dst, &src, index, 0, nullptr));
  return result;
}

// Each sum rounds, so its order shows.
template <class Value, class Position>
void expect_plain_scatter(fundal_index index, const std::vector<Position>& positions, int64_t extent, int op,
                          const Memory& block, fundal_stream stream = nullptr) {
  std::vector<Value> values(positions.size());
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<Value>(k * 7919 % 1009) / 7 - 60;
  std::vector<Value> expected(unsigned_size(extent), 1);
  block.write(bytes_of(expected));
  const fundal_view dst = dense(block.data(), sizeof(Value), {extent});
  const fundal_view src = dense(values.data(), sizeof(Value), {std::ssize(values)});
  expect_ok(fundal_scatter(&dst, &src, index, 0, op, kTypeOf<Value>, stream));
  expect_ok(fundal_sync());
  if (stream != nullptr) expect_ok(fundal_stream_sync(stream));
  for (std::size_t k = 0; k < values.size(); ++k) {
    Value& old = expected[unsigned_size(positions[k])];
    old = op == FUNDAL_OP_SUM   ? old + values[k]
          : op == FUNDAL_OP_MIN ? std::min(old, values[k])
          : op == FUNDAL_OP_MAX ? std::max(old, values[k])
                                : values[k];
  }
  expect_same(read(block.data(), extent * int64_t{sizeof(Value)}), bytes_of(expected));
}

int rounds() { return from_environment("TEST_ROUNDS", 3000) / 30; }

}  // namespace

TEMPLATE_TEST_CASE("An index of positions in any memory serves arrays in any other", "[views]", std::int32_t, int64_t) {
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;
  for (int round = 0; round < rounds(); ++round) {
    const int64_t extent = 1 + random.below(int64_t{2} << random.below(17));
    std::vector<TestType> positions(unsigned_size(random_length(random)));
    for (TestType& position : positions) position = static_cast<TestType>(random.below(extent));
    if (random.one_in(3)) {
      std::ranges::sort(positions);
      if (random.one_in(2)) positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
      if (random.one_in(2)) std::ranges::reverse(positions);
    }
    CAPTURE(seed(), round, extent, positions.size());
    const Index index(placed(random, arenas.any(random), positions), 0);

    for (int use = 0; use < 3; ++use) {
      const int op = FUNDAL_OP_REPLACE + static_cast<int>(random.below(4));
      const fundal_stream on = random.one_in(3) ? fundal_stream{stream} : nullptr;
      CAPTURE(use, op);
      if (random.one_in(2)) {
        expect_plain_scatter<TestType>(index, positions, extent, op, arenas.any(random), on);
      } else {
        expect_plain_scatter<float>(index, positions, extent, op, arenas.any(random), on);
      }
    }
    REQUIRE(std::ranges::equal(positions_of(index, std::ssize(positions), extent, arenas.any(random)), positions));
  }
}

TEMPLATE_TEST_CASE("A selection lists the true elements of a mask in any memory", "[views]", std::int8_t, std::int16_t,
                   std::int32_t, int64_t) {
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;
  for (int round = 0; round < rounds(); ++round) {
    std::vector<TestType> mask(unsigned_size(random_length(random)));
    std::vector<int> expected;
    const int64_t share = random.one_in(2) ? random.below(101) : 100 * random.below(2);
    for (std::size_t k = 0; k < mask.size(); ++k) {
      if (random.below(100) >= share) continue;
      mask[k] = static_cast<TestType>(std::uint64_t{1} << random.below(8 * sizeof(TestType)));
      expected.push_back(static_cast<int>(k));
    }
    CAPTURE(seed(), round, mask.size(), share);
    int64_t count = -1;
    const Selection index(&count, placed(random, arenas.any(random), mask),
                          random.one_in(2) ? fundal_stream{stream} : nullptr);
    REQUIRE(count == std::ssize(expected));
    if (count == 0) continue;

    // The array need only reach the last true element.
    REQUIRE(positions_of(index, count, expected.back() + 1, arenas.any(random)) == expected);
    const fundal_view too_short = dense(mask.data(), 1, {expected.back()});
    const fundal_view dst = dense(expected.data(), 1, {count});
    expect_failure(fundal_gather(&dst, &too_short, index, 0, nullptr), 108,
                   {"entry " + std::to_string(count) + " ", "position " + std::to_string(expected.back() + 1) + ","});
  }
}

TEST_CASE("A selection follows its stream's work, and is refused in a capture", "[graph]") {
  const Stream stream;
  const Memory flags(100'000);
  const fundal_view mask = dense(flags.data(), 1, {flags.size()});
  expect_ok(set_bytes(flags.data(), flags.size(), 0));
  expect_ok(set_bytes(flags.data() + 5, 70'000, 1, stream));
  int64_t count = 0;
  const Selection index(&count, mask, stream);
  REQUIRE(count == 70'000);

  fundal_index refused = nullptr;
  expect_ok(fundal_graph_begin(stream));
  expect_failure(fundal_index_select(&refused, nullptr, &mask, stream), 108, {"captured"});
  const Graph graph(stream);
  const fundal_view square = dense(flags.data(), 1, {3, 3});
  expect_failure(fundal_index_select(&refused, nullptr, &square, nullptr), 108, {"mask", "rank-1"});
  REQUIRE(refused == nullptr);
}

TEST_CASE("Items are removed from an array in place, along either axis", "[views]") {
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;
  for (int round = 0; round < rounds(); ++round) {
    const int64_t size = int64_t{1 + random.below(3)} << random.below(5);
    const int64_t width = 1 + random.below(3);
    const int64_t length = 1 + random.below(kArenaBytes / 4 / size / width >> random.below(8));
    const int axis = static_cast<int>(random.below(2));
    const int64_t dropped_in_100 = random.one_in(2) ? 2 : random.below(100);
    std::vector<int> kept;
    for (int k = 0; k < length; ++k) {
      if (random.below(100) >= dropped_in_100) kept.push_back(k);
    }
    CAPTURE(seed(), round, size, width, length, axis, dropped_in_100);

    const Memory& block = arenas.any(random);
    const Bytes before = random_bytes(size * width * length, static_cast<std::uint64_t>(round));
    block.write(before);
    const fundal_view src = dense(block.data(), size, axis == 0 ? Extents{length, width} : Extents{width, length});
    const fundal_view dst = section(src, axis, 0, std::ssize(kept));
    expect_ok(fundal_gather(&dst, &src, Index(kept), axis, random.one_in(2) ? fundal_stream{stream} : nullptr));
    stream.sync();

    Bytes expected = before;
    for (int64_t k = 0; k < std::ssize(kept); ++k) {
      scatter(section(moved(src, block.data(), expected.data()), axis, k, 1),
              gathered(section(moved(src, block.data(), before.data()), axis, kept[unsigned_size(k)], 1)));
    }
    expect_same(read(block.data(), std::ssize(before)), expected);
  }
}

TEST_CASE("The first entry that is out of range is named, wherever the list is") {
  const int space = GENERATE(as<int>(), kPageable, FUNDAL_SPACE_DEVICE);
  std::vector<int> positions(20'000, 1);
  positions[9'000] = 11;
  positions[19'000] = 500;
  const Memory list(80'000, space);
  const fundal_view view = dense(list.data(), 4, {20'000});
  list.write(bytes_of(positions));
  const Memory array(10);
  const fundal_view src = dense(array.data(), 1, {10});
  const fundal_view dst = dense(positions.data(), 1, {20'000});
  expect_failure(fundal_gather(&dst, &src, Index(view, 1), 0, nullptr), 108, {"entry 9001 ", "position 11,"});

  positions[12'345] = -7;
  positions[12'346] = positions[19'999] = 0;
  list.write(bytes_of(positions));
  fundal_index index = nullptr;
  expect_failure(fundal_index_create(&index, &view, 1), 108, {"entry 12346 ", "position -7,"});
}

TEST_CASE("An index's first scatter can be captured", "[graph]") {
  const Stream stream(GENERATE(0U, unsigned{FUNDAL_STREAM_NON_BLOCKING}));
  constexpr int kCount = 10'000;
  std::vector<int> positions(kCount);
  for (int k = 0; k < kCount; ++k) positions[unsigned_size(k)] = k * 37 % 100;
  const Memory list(4 * kCount, GENERATE(as<int>(), kPageable, FUNDAL_SPACE_DEVICE));
  list.write(bytes_of(positions));
  const Index index(dense(list.data(), 4, {kCount}), 0);
  const Memory ones(4 * kCount);
  const Memory sums(400);
  ones.write(bytes_of(std::vector<float>(kCount, 1)));
  sums.write(all(400, 0));
  const fundal_view dst = dense(sums.data(), 4, {100});
  const fundal_view src = dense(ones.data(), 4, {kCount});

  expect_ok(fundal_graph_begin(stream));
  expect_ok(fundal_scatter(&dst, &src, index, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_REAL32, stream));
  const Graph graph(stream);
  for (int run = 0; run < 2; ++run) expect_ok(fundal_graph_run(graph, nullptr));
  REQUIRE(values_of<float>(sums.read()) == std::vector<float>(100, 200));
}

TEST_CASE("Positions beyond 32 bits are kept whole") {
  // An array without strides can be this long in no memory at all, but only as a source.
  constexpr int64_t kFar = int64_t{1} << 40;
  const Memory list(24);
  list.write(bytes_of<int64_t>({kFar, 2, kFar + 1}));
  const Index index(dense(list.data(), 8, {3}), 0);
  const Memory array(8);
  array.write(all(8, 3));
  fundal_view src = dense(array.data(), 1, {kFar + 1});
  src.stride[0] = 0;
  Bytes values(3);
  const fundal_view dst = dense(values.data(), 1, {3});
  expect_failure(fundal_gather(&dst, &src, index, 0, nullptr), 108, {"entry 2 ", "position 1099511627777,"});
  ++src.extent[0];
  expect_ok(fundal_gather(&dst, &src, index, 0, nullptr));
  expect_same(values, all(3, 3));
}
