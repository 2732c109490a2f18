// Reductions against a plain loop. process/sums_test.py holds sums of reals to an exact reference.
#include "support/arenas.hpp"

using namespace support;

namespace {

template <class Result>
Result reduced(int reduction, const fundal_view& view, fundal_type type, fundal_stream stream = nullptr) {
  Result result{};
  expect_ok(fundal_reduce(&result, reduction, &view, type, stream));
  return result;
}

// The element's number, first axis fastest, or -1.
int64_t found(int what, const fundal_view& view, fundal_type type, fundal_stream stream = nullptr) {
  int64_t position[FUNDAL_MAX_RANK] = {};
  expect_ok(fundal_find(position, what, &view, type, stream));
  if (position[0] < 0) return -1;
  int64_t number = 0;
  for (int k = view.rank - 1; k >= 0; --k) number = number * view.extent[k] + position[k];
  return number;
}

// Whole numbers, so that plain sums are exact too, and few enough to make ties.
template <class Value>
Bytes whole_numbers(RandomViews& random, int64_t bytes) {
  const int64_t reach = 1 + random.below(sizeof(Value) == 1 ? 127 : 2000);
  std::vector<Value> values(unsigned_size(bytes) / sizeof(Value) + 1);
  for (Value& value : values) value = static_cast<Value>(random.below(2 * reach) - reach);
  Bytes result = bytes_of(values);
  result.resize(unsigned_size(bytes));
  return result;
}

}  // namespace

TEMPLATE_TEST_CASE("Random views are reduced and searched as by a plain loop, in any kind of memory", "[views]",
                   std::int8_t, std::int16_t, std::int32_t, int64_t, float, double) {
  using Sum = std::conditional_t<std::is_integral_v<TestType>, int64_t, TestType>;
  constexpr fundal_type kType = kTypeOf<TestType>;
  constexpr int64_t kSize = sizeof(TestType);
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_ROUNDS", 3000) / 30; ++round) {
    const Extents shape = random.shape(kArenaBytes / 4 / kSize);
    CAPTURE(seed(), round, shape);
    const Memory& block = arenas.any(random);
    const fundal_view view = aligned_view(random, block, kSize, kSize, shape, true);
    if (view.rank == 0 || element_count(view) == 0) continue;
    const Bytes source = whole_numbers<TestType>(random, random.used());
    block.write(source);
    const auto values = values_of<TestType>(gathered(moved(view, block.data(), source.data())));
    const auto smallest = std::ranges::min_element(values);
    const auto largest = std::ranges::max_element(values);
    const fundal_stream on = random.one_in(3) ? fundal_stream{stream} : nullptr;

    REQUIRE(reduced<Sum>(FUNDAL_REDUCE_SUM, view, kType, on) ==
            static_cast<Sum>(std::accumulate(values.begin(), values.end(), 0.0)));
    REQUIRE(reduced<TestType>(FUNDAL_REDUCE_MIN, view, kType, on) == *smallest);
    REQUIRE(reduced<TestType>(FUNDAL_REDUCE_MAX, view, kType, on) == *largest);
    REQUIRE(reduced<TestType>(FUNDAL_REDUCE_MAXABS, view, kType, on) == std::max(+*largest, -*smallest));
    REQUIRE(found(FUNDAL_FIND_MIN, view, kType, on) == smallest - values.begin());
    REQUIRE(found(FUNDAL_FIND_MAX, view, kType, on) == largest - values.begin());
    REQUIRE(found(FUNDAL_FIND_NONFINITE, view, kType, on) == -1);
    if constexpr (std::is_floating_point_v<TestType>) {
      const fundal_view elsewhere = dense(values.data(), kSize, shape);
      TestType dot = 0;
      expect_ok(fundal_dot(&dot, &elsewhere, &view, kType, on));
      REQUIRE(dot == static_cast<TestType>(std::inner_product(values.begin(), values.end(), values.begin(), 0.0)));
    }
  }
}

TEMPLATE_TEST_CASE("No reduction misses a NaN, and searches give the first in the view's order", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  constexpr fundal_type kType = kTypeOf<TestType>;
  std::vector<TestType> values(300 * 400, 1);
  values[7 + 300 * 390] = -Limits::infinity();
  values[9 + 300 * 200] = -Limits::quiet_NaN();
  values[250 + 300 * 2] = Limits::quiet_NaN();
  const Memory array(std::ssize(bytes_of(values)));
  array.write(bytes_of(values));
  const fundal_view view = permuted(dense(array.data(), sizeof(TestType), {300, 400}), {1, 0});
  for (const int reduction : {FUNDAL_REDUCE_SUM, FUNDAL_REDUCE_MIN, FUNDAL_REDUCE_MAX, FUNDAL_REDUCE_MAXABS}) {
    REQUIRE(std::isnan(reduced<TestType>(reduction, view, kType)));
  }
  REQUIRE(found(FUNDAL_FIND_NONFINITE, view, kType) == 390 + 400 * 7);
  REQUIRE(found(FUNDAL_FIND_MIN, view, kType) == 200 + 400 * 9);
  REQUIRE(found(FUNDAL_FIND_MAX, view, kType) == 200 + 400 * 9);
}

TEST_CASE("Extremes of zeros, of the lowest integer and of nothing") {
  const Memory array(16);
  array.write(bytes_of<double>({0.0, -0.0}));
  const fundal_view zeros = dense(array.data(), 8, {2});
  REQUIRE(std::signbit(reduced<double>(FUNDAL_REDUCE_MIN, zeros, FUNDAL_TYPE_REAL64)));
  REQUIRE(!std::signbit(reduced<double>(FUNDAL_REDUCE_MAX, zeros, FUNDAL_TYPE_REAL64)));
  REQUIRE(found(FUNDAL_FIND_MIN, zeros, FUNDAL_TYPE_REAL64) == 0);
  const fundal_view lowest = section(zeros, 0, 1, 1);
  REQUIRE(reduced<int64_t>(FUNDAL_REDUCE_MAX, lowest, FUNDAL_TYPE_INT64) == INT64_MIN);
  REQUIRE(reduced<int64_t>(FUNDAL_REDUCE_MAXABS, lowest, FUNDAL_TYPE_INT64) == INT64_MAX);
  REQUIRE(found(FUNDAL_FIND_MAX, lowest, FUNDAL_TYPE_INT64) == 0);
  const fundal_view none = section(zeros, 0, 0, 0);
  REQUIRE(reduced<double>(FUNDAL_REDUCE_SUM, none, FUNDAL_TYPE_REAL64) == 0);
  REQUIRE(reduced<double>(FUNDAL_REDUCE_MIN, none, FUNDAL_TYPE_REAL64) == std::numeric_limits<double>::max());
  REQUIRE(reduced<int64_t>(FUNDAL_REDUCE_MAX, none, FUNDAL_TYPE_INT64) == INT64_MIN);
  REQUIRE(found(FUNDAL_FIND_MAX, none, FUNDAL_TYPE_REAL64) == -1);
}

TEST_CASE("A reduction of the wrong type, shape or memory is refused") {
  const Memory array(80, FUNDAL_SPACE_DEVICE, "speed");
  const fundal_view view = dense(array.data(), 8, {10});
  const fundal_view part = section(view, 0, 0, 9);
  const fundal_view beyond = section(view, 0, 1, 10);
  double result = 7;
  expect_failure(fundal_reduce(&result, 4, &view, FUNDAL_TYPE_REAL64, nullptr), 108, {"op=4"});
  expect_failure(fundal_reduce(&result, FUNDAL_REDUCE_SUM, &view, FUNDAL_TYPE_COMPLEX_REAL32, nullptr), 108,
                 {"complex", "speed"});
  expect_failure(fundal_reduce(&result, FUNDAL_REDUCE_SUM, &beyond, FUNDAL_TYPE_REAL64, nullptr), 103,
                 {"out of bounds", "speed"});
  expect_failure(fundal_dot(&result, &view, &view, FUNDAL_TYPE_INT64, nullptr), 108, {"must be real", "speed"});
  expect_failure(fundal_dot(&result, &view, &part, FUNDAL_TYPE_REAL64, nullptr), 107,
                 {"a has shape [10] and b [9]", "speed"});
  REQUIRE(result == 7);
}
