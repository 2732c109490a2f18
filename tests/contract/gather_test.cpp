// Gathers and scatters against a plain loop.
#include "support/arenas.hpp"

using namespace support;

namespace {

constexpr int kGather = FUNDAL_OP_REPLACE - 1;  // beside the FUNDAL_OP_ constants

template <class Value>
Value combined(int op, Value old, Value next) {
  if constexpr (std::is_integral_v<Value>) {
    Value sum{};
    __builtin_add_overflow(old, next, &sum);
    return op == FUNDAL_OP_SUM ? sum : op == FUNDAL_OP_MIN ? std::min(old, next) : std::max(old, next);
  } else {
    return op == FUNDAL_OP_SUM ? old + next : op == FUNDAL_OP_MIN ? std::min(old, next) : std::max(old, next);
  }
}

// Reals that lose bits when they are added, so that the order shows. Every word is finite in both real types.
Bytes moderate_numbers(int64_t bytes, int round) {
  std::vector<std::uint32_t> words = values_of<std::uint32_t>(random_bytes(bytes, static_cast<std::uint64_t>(round)));
  for (std::uint32_t& word : words) word = (word & 0x81FF'FFFFU) | 0x4000'0000U;
  return bytes_of(words);
}

template <class Value>
void plain_loop(const fundal_view& dst, const fundal_view& src, const std::vector<int64_t>& positions, int axis,
                int op) {
  for (int64_t k = 0; k < std::ssize(positions); ++k) {
    const int64_t position = positions[unsigned_size(k)];
    const fundal_view to = section(dst, axis, op == kGather ? k : position, 1);
    Bytes values = gathered(section(src, axis, op == kGather ? position : k, 1));
    if (op > FUNDAL_OP_REPLACE) {
      std::vector<Value> totals = values_of<Value>(gathered(to));
      std::ranges::transform(totals, values_of<Value>(values), totals.begin(),
                             [&](Value old, Value next) { return combined(op, old, next); });
      values = bytes_of(totals);
    }
    scatter(to, values);
  }
}

std::vector<int64_t> random_positions(RandomViews& random, int64_t count, int64_t extent) {
  std::vector<int64_t> positions(unsigned_size(count));
  for (int64_t& position : positions) position = random.below(extent);
  if (random.one_in(4)) std::ranges::sort(positions);
  if (count <= extent && random.one_in(8)) std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

TEMPLATE_TEST_CASE("Random views are gathered and scattered as by a plain loop, in any kinds of memory", "[views]",
                   std::int8_t, std::int16_t, std::int32_t, int64_t, float, double) {
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_ROUNDS", 3000) / 15; ++round) {
    const int op = kGather + static_cast<int>(random.below(5));
    const bool is_complex = std::is_floating_point_v<TestType> && op == FUNDAL_OP_SUM && random.one_in(2);
    const int64_t size =
        op > FUNDAL_OP_REPLACE ? int64_t{sizeof(TestType)} * (is_complex ? 2 : 1) : random.element_size();
    const int64_t alignment = op > FUNDAL_OP_REPLACE ? int64_t{sizeof(TestType)} : 1;
    Extents indexed = random.shape(kArenaBytes / 64 / size);
    if (indexed.empty() || std::ranges::count(indexed, 0) != 0) continue;
    const std::size_t axis = unsigned_size(random.below(std::ssize(indexed)));
    Extents listed = indexed;
    listed[axis] = random.below(3 * indexed[axis] + 1);
    const std::vector<int64_t> positions = random_positions(random, listed[axis], indexed[axis]);
    const Index index(positions);
    CAPTURE(seed(), round, op, size, axis, indexed, listed);

    const Memory& dst_block = arenas.any(random);
    const Memory& src_block = arenas.any(random);
    const fundal_view dst = aligned_view(random, dst_block, size, alignment, op == kGather ? listed : indexed, false);
    int64_t used = random.used();
    const fundal_view src = aligned_view(random, src_block, size, alignment, op == kGather ? indexed : listed, true);
    used = (std::max(used, random.used()) + 7) / 8 * 8;
    const Bytes source = moderate_numbers(used, round);
    Bytes expected = &src_block == &dst_block ? source : moderate_numbers(used, round + 1);
    src_block.write(source);
    dst_block.write(expected);

    const fundal_stream on = random.one_in(3) ? fundal_stream{stream} : nullptr;
    const int along = static_cast<int>(axis);
    const fundal_type type = kTypeOf<TestType> + (is_complex ? 2 : 0);
    expect_ok(op == kGather ? fundal_gather(&dst, &src, index, along, on)
                            : fundal_scatter(&dst, &src, index, along, op, type, on));
    stream.sync();

    plain_loop<TestType>(moved(dst, dst_block.data(), expected.data()), moved(src, src_block.data(), source.data()),
                         positions, along, op);
    expect_same(read(dst_block.data(), used), expected);
  }
}

TEST_CASE("A list of millions still combines in its own order", "[views][bulk]") {
  constexpr int64_t kCount = 4'300'000;
  RandomViews random(seed());
  std::vector<int64_t> positions(kCount);
  for (int64_t& position : positions) position = random.below(1000);
  const Index index(positions);
  const std::vector<float> values = values_of<float>(moderate_numbers(4 * kCount, 1));
  const fundal_view src = dense(values.data(), 4, {kCount});
  const Memory array(4000);
  const fundal_view dst = dense(array.data(), 4, {1000});
  for (const int op : {FUNDAL_OP_REPLACE, FUNDAL_OP_SUM}) {
    std::vector<float> expected(1000);
    array.write(bytes_of(expected));
    expect_ok(fundal_scatter(&dst, &src, index, 0, op, FUNDAL_TYPE_REAL32, nullptr));
    for (std::size_t k = 0; k < positions.size(); ++k) {
      float& total = expected[unsigned_size(positions[k])];
      total = op == FUNDAL_OP_SUM ? total + values[k] : values[k];
    }
    expect_same(array.read(), bytes_of(expected));
  }
}

TEST_CASE("A NaN wins a scatter's minimum and maximum, whichever side it is on") {
  const int op = GENERATE(as<int>(), FUNDAL_OP_MIN, FUNDAL_OP_MAX);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Memory array(16);
  array.write(bytes_of<double>({nan, 1}));
  const std::vector<double> values{2, nan, 3};
  const fundal_view dst = dense(array.data(), 8, {2});
  const fundal_view src = dense(values.data(), 8, {3});
  expect_ok(fundal_scatter(&dst, &src, Index(std::vector{0, 1, 1}), 0, op, FUNDAL_TYPE_REAL64, nullptr));
  for (const double value : values_of<double>(array.read())) REQUIRE(std::isnan(value));
}

TEST_CASE("A captured gather keeps its list after the index has been destroyed", "[graph]") {
  const Stream stream;
  const Memory in(12);
  const Memory out(8);
  const fundal_view src = dense(in.data(), 4, {3});
  const fundal_view dst = dense(out.data(), 4, {2});
  expect_ok(fundal_graph_begin(stream));
  expect_ok(fundal_gather(&dst, &src, Index(std::vector{3, 1}, 1), 0, stream));
  int64_t sum = 0;
  expect_failure(fundal_reduce(&sum, FUNDAL_REDUCE_SUM, &dst, FUNDAL_TYPE_INT32, stream), 108, {"captured"});
  const Graph graph(stream);
  expect_ok(fundal_pool_trim());
  in.write(bytes_of<int>({10, 20, 30}));
  expect_ok(fundal_graph_run(graph, nullptr));
  REQUIRE(values_of<int>(out.read()) == std::vector{30, 10});
}

TEST_CASE("A scatter with a bad list, axis, op or shape names the array and changes nothing") {
  const Memory nodes(80, FUNDAL_SPACE_DEVICE, "nodes");
  const Memory values(24);
  nodes.write(all(80, 1));
  const fundal_view dst = dense(nodes.data(), 8, {10});
  const fundal_view src = dense(values.data(), 8, {3});
  const auto scatter_by = [&](fundal_index index, int axis = 0, int op = FUNDAL_OP_SUM,
                              fundal_type type = FUNDAL_TYPE_REAL64) {
    return fundal_scatter(&dst, &src, index, axis, op, type, nullptr);
  };
  const Index good(std::vector{1, 2, 3});
  expect_failure(scatter_by(Index(std::vector{1, 11, 2}, 1)), 108,
                 {"entry 2", "position 11", "shape [10]", "has 10 along dim=1", "nodes"});
  expect_failure(scatter_by(Index(std::vector{1, 2})), 107, {"[3]", "[2]", "nodes"});
  expect_failure(scatter_by(good, 1), 108, {"dim=2", "nodes"});
  expect_failure(scatter_by(good, FUNDAL_OP_MAX - 1), 108, {"wrong place", "op=FUNDAL_OP_MAX"});
  expect_failure(scatter_by(good, FUNDAL_OP_SUM), 108, {"wrong place"});
  expect_failure(scatter_by(good, 0, 4), 108, {"op=4", "nodes"});
  expect_failure(scatter_by(good, 0, FUNDAL_OP_MAX, FUNDAL_TYPE_COMPLEX_REAL32), 108, {"complex", "nodes"});
  expect_failure(scatter_by(good, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_OTHER), 108, {"numeric"});
  const fundal_index destroyed = Index(std::vector{1, 2, 3});
  expect_failure(scatter_by(destroyed), 108, {"destroyed", "nodes"});
  REQUIRE_THROWS_WITH(Index(std::vector{1, 0}, 1),
                      "fundal_index_create: entry 2 of the list is position 0, but positions count from 1");
  expect_same(nodes.read(), all(80, 1));
}

TEST_CASE("Gathers, scatters and reductions beyond 32-bit indices", "[.large]") {
  constexpr int64_t kCount = 2 * GiB + 1000;
  const Memory array(kCount);
  expect_ok(set_bytes(array.data(), kCount, 1));
  const fundal_view whole = dense(array.data(), 1, {kCount});
  const Index index(std::vector<int64_t>{kCount - 2, 5, kCount - 2});
  std::vector<std::int8_t> values{10, 20, 30};
  const fundal_view listed = dense(values.data(), 1, {3});
  expect_ok(fundal_scatter(&whole, &listed, index, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_INT8, nullptr));
  expect_ok(fundal_gather(&listed, &whole, index, 0, nullptr));
  REQUIRE(values == std::vector<std::int8_t>{41, 21, 41});
  int64_t result = 0;
  expect_ok(fundal_reduce(&result, FUNDAL_REDUCE_SUM, &whole, FUNDAL_TYPE_INT8, nullptr));
  REQUIRE(result == kCount + 60);
  expect_ok(fundal_find(&result, FUNDAL_FIND_MAX, &whole, FUNDAL_TYPE_INT8, nullptr));
  REQUIRE(result == kCount - 2);

  const Index without_repeats(std::vector<int64_t>{7, kCount - 1, 5});
  expect_ok(fundal_scatter(&whole, &listed, without_repeats, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_INT8, nullptr));
  expect_ok(fundal_gather(&listed, &whole, without_repeats, 0, nullptr));
  REQUIRE(values == std::vector<std::int8_t>{42, 22, 62});
}
