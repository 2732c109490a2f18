// Reductions along axes and into any memory, against exact arithmetic on integers.
#include <cmath>
#include <optional>

#include "support/arenas.hpp"

using namespace support;

namespace {

__extension__ using Wide = __int128;

struct Array {
  fundal_view view;
  fundal_type type;
};

fundal_status reduce_into(Array dst, Array src, int op, const std::vector<int>& keep = {},
                          fundal_stream stream = nullptr, const fundal_view* times = nullptr) {
  return fundal_reduce_into(&dst.view, dst.type, &src.view, src.type, op, static_cast<int>(keep.size()), keep.data(),
                            times, stream);
}

template <class Value>
class OnDevice {
 public:
  OnDevice(const std::vector<Value>& values, const Extents& shape, const char* label = nullptr)
      : memory_(std::ssize(bytes_of(values)), FUNDAL_SPACE_DEVICE, label),
        view_(dense(memory_.data(), sizeof(Value), shape)) {
    write(values);
  }

  operator Array() const { return {view_, kTypeOf<Value>}; }
  [[nodiscard]] const fundal_view& view() const { return view_; }
  [[nodiscard]] std::vector<Value> read() const { return values_of<Value>(memory_.read()); }
  void write(const std::vector<Value>& values) const { memory_.write(bytes_of(values)); }

 private:
  Memory memory_;
  fundal_view view_;
};

// Whole numbers. Reals span 100 binades, so that their sums are not exact in their own type, but are in Wide.
template <class Value>
std::vector<Value> random_values(RandomViews& random, int64_t count) {
  std::vector<Value> values(unsigned_size(count));
  for (Value& value : values) {
    const int64_t bits = random.below(int64_t{1} << 45) - (int64_t{1} << 44);
    if constexpr (std::is_integral_v<Value>) {
      value = static_cast<Value>(bits);
    } else {
      value = std::ldexp(static_cast<Value>(bits >> random.below(44)), static_cast<int>(random.below(56)));
    }
  }
  return values;
}

// The number of the element, first axis fastest, in an array that has only some of the axes.
int64_t projected(int64_t number, const Extents& shape, const Extents& fewer) {
  int64_t result = 0;
  int64_t step = 1;
  for (std::size_t k = 0; k < shape.size(); number /= shape[k], step *= fewer[k], ++k) {
    result += number % shape[k] % fewer[k] * step;
  }
  return result;
}

template <class Value>
std::vector<Wide> by_plain_loop(const std::vector<Value>& values, const Extents& shape, const Extents& kept, int op) {
  std::vector<std::optional<Wide>> results(unsigned_size(element_count(dense(nullptr, 1, kept))));
  for (int64_t number = 0; number < std::ssize(values); ++number) {
    auto value = static_cast<Wide>(+values[unsigned_size(number)]);
    if (op == FUNDAL_OP_MAXABS && value < 0) value = -value;
    if (op == FUNDAL_OP_MAXABS && std::is_integral_v<Value>)
      value = std::min(value, static_cast<Wide>(std::numeric_limits<Value>::max()));
    std::optional<Wide>& result = results[unsigned_size(projected(number, shape, kept))];
    result = !result               ? value
             : op == FUNDAL_OP_SUM ? *result + value
             : op == FUNDAL_OP_MIN ? std::min(*result, value)
                                   : std::max(*result, value);
  }
  std::vector<Wide> plain(results.size());
  std::ranges::transform(results, plain.begin(), [](const auto& result) { return result.value(); });
  return plain;
}

template <class Result>
bool holds(const fundal_view& view, const std::vector<Wide>& expected) {
  std::vector<Result> results(expected.size());
  const fundal_view on_host = dense(results.data(), sizeof(Result), extents_of(view));
  expect_ok(fundal_copy(&on_host, &view, nullptr));
  return std::ranges::equal(results, expected, {}, {}, [](Wide exact) { return static_cast<Result>(exact); });
}

}  // namespace

TEMPLATE_TEST_CASE("Random views are reduced along random axes, from and into any kind of memory", "[views]",
                   std::int8_t, std::int16_t, std::int32_t, int64_t, float, double) {
  using Sum = std::conditional_t<std::is_integral_v<TestType>, int64_t, TestType>;
  constexpr int64_t kSize = sizeof(TestType);
  RandomViews random(seed());
  const Arenas sources;
  const Arenas weights;
  const Arenas results;
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_ROUNDS", 3000) / 20; ++round) {
    const Extents shape = random.shape(kArenaBytes / 4 / 8);
    const Memory& block = sources.any(random);
    const fundal_view src = aligned_view(random, block, kSize, kSize, shape, true);
    if (element_count(src) == 0) continue;
    Bytes source = bytes_of(random_values<TestType>(random, random.used() / kSize + 1));
    source.resize(unsigned_size(random.used()));
    block.write(source);
    auto values = values_of<TestType>(gathered(moved(src, block.data(), source.data())));

    std::vector<int> keep;
    Extents dst_shape;
    Extents kept = shape;
    Extents factors_shape = shape;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (random.one_in(2)) factors_shape[k] = 1;
      if (random.one_in(2)) {
        kept[k] = 1;
      } else {
        keep.push_back(static_cast<int>(k));
        dst_shape.push_back(shape[k]);
      }
    }
    std::optional<fundal_view> times;
    if (std::is_floating_point_v<TestType> && random.one_in(2)) {
      const Memory& memory = weights.any(random);
      times = dense(memory.data(), kSize, factors_shape);
      std::vector<TestType> factors(unsigned_size(element_count(*times)));
      for (TestType& factor : factors) factor = static_cast<TestType>(random.below(15) - 7);
      memory.write(bytes_of(factors));
      for (int64_t k = 0; TestType & value : values) {
        value = static_cast<TestType>(value * factors[unsigned_size(projected(k++, shape, factors_shape))]);
      }
    }

    for (const int op : {FUNDAL_OP_SUM, FUNDAL_OP_MIN, FUNDAL_OP_MAX, FUNDAL_OP_MAXABS}) {
      CAPTURE(seed(), round, shape, keep, op, times.has_value());
      const int64_t size = op == FUNDAL_OP_SUM ? int64_t{sizeof(Sum)} : kSize;
      const fundal_view dst = aligned_view(random, results.any(random), size, size, dst_shape, false);
      expect_ok(reduce_into({dst, op == FUNDAL_OP_SUM ? kTypeOf<Sum> : kTypeOf<TestType>}, {src, kTypeOf<TestType>}, op,
                            keep, random.one_in(2) ? fundal_stream{stream} : nullptr, times ? &*times : nullptr));
      stream.sync();
      const std::vector<Wide> expected = by_plain_loop(values, shape, kept, op);
      REQUIRE((op == FUNDAL_OP_SUM ? holds<Sum>(dst, expected) : holds<TestType>(dst, expected)));
    }
  }
}

TEST_CASE("A reduction is queued, and a graph replays it on new values") {
  const Extents shape{40, 50, 60};
  std::vector<double> values(40 * 50 * 60, 1);
  const OnDevice<double> field(values, shape);
  const OnDevice<double> top({0}, {});
  const OnDevice<double> total({0}, {});
  const OnDevice<double> profile(std::vector<double>(40), {40});
  const Stream stream;
  expect_ok(fundal_graph_begin(stream));
  expect_ok(reduce_into(top, field, FUNDAL_OP_MAX, {}, stream));
  expect_ok(reduce_into(total, field, FUNDAL_OP_SUM, {}, stream));
  expect_ok(reduce_into(profile, field, FUNDAL_OP_SUM, {0}, stream));
  double on_host = 7;
  expect_failure(reduce_into({dense(&on_host, 8, {}), FUNDAL_TYPE_REAL64}, field, FUNDAL_OP_MAX, {}, stream), 108,
                 {"not pinned", "The capture goes on"});
  const Graph graph(stream);
  for (const double value : {9.0, 5.0, 3.0}) {
    values[40 * 1000 + 3] = value;
    field.write(values);
    expect_ok(fundal_graph_run(graph, stream));
    stream.sync();
    REQUIRE(top.read()[0] == value);
    REQUIRE(total.read()[0] == 40 * 50 * 60 - 1 + value);
    REQUIRE(profile.read()[3] == 50 * 60 - 1 + value);
    REQUIRE(profile.read()[4] == 50 * 60);
  }
}

TEST_CASE("Reductions on many streams at once keep apart") {
  constexpr int kStreams = 80;  // more than have a tally
  constexpr int64_t kCount = 30000;
  const OnDevice<double> ones(std::vector<double>(kCount, 1), {kCount});
  const OnDevice<double> sums(std::vector<double>(kStreams), {kStreams});
  const std::deque<Stream> streams(kStreams);
  std::vector<double> expected;
  for (int k = 0; const Stream& stream : streams) {
    const Array sum{dense(section(sums.view(), 0, k, 1).data, 8, {}), FUNDAL_TYPE_REAL64};
    expected.push_back(static_cast<double>(kCount - ++k));
    for (int again = 0; again < 3; ++again) {
      expect_ok(
          reduce_into(sum, {section(ones.view(), 0, 0, kCount - k), FUNDAL_TYPE_REAL64}, FUNDAL_OP_SUM, {}, stream));
    }
  }
  expect_ok(fundal_sync());
  REQUIRE(sums.read() == expected);
}

TEST_CASE("Results may overwrite their source, and a reduction of nothing has a result") {
  const OnDevice<double> array({1, 2, 3, 4, 5, 6}, {2, 3});
  const Array first_three{dense(array.view().data, 8, {3}), FUNDAL_TYPE_REAL64};
  expect_ok(reduce_into({section(first_three.view, 0, 2, 3, -1), FUNDAL_TYPE_REAL64}, array, FUNDAL_OP_SUM, {1}));
  REQUIRE(array.read() == std::vector<double>{11, 7, 3, 4, 5, 6});
  const Array none{section(array.view(), 0, 0, 0), FUNDAL_TYPE_REAL64};
  expect_ok(reduce_into(first_three, none, FUNDAL_OP_MIN, {1}));
  REQUIRE(array.read()[2] == std::numeric_limits<double>::max());
  expect_ok(reduce_into(first_three, none, FUNDAL_OP_SUM, {1}));
  REQUIRE(array.read() == std::vector<double>{0, 0, 0, 4, 5, 6});
}

TEST_CASE("A sum of integers is right if it fits, and refused if not") {
  constexpr int64_t kBig = int64_t{1} << 62;
  for (const int64_t count : {4, 40000}) {
    std::vector<int64_t> values(unsigned_size(2 * count), kBig);
    std::fill(values.begin() + count + 1, values.end(), -kBig);
    values.back() = -kBig - 1;
    const OnDevice<int64_t> array(values, {2 * count}, "counts");
    const OnDevice<int64_t> sum({7}, {});
    const Array too_large{section(array.view(), 0, 0, count), FUNDAL_TYPE_INT64};
    int64_t on_host = 7;
    expect_failure(fundal_reduce(&on_host, FUNDAL_OP_SUM, &too_large.view, FUNDAL_TYPE_INT64, nullptr), 108,
                   {"does not fit", "counts"});
    REQUIRE(on_host == 7);
    expect_failure(reduce_into(sum, too_large, FUNDAL_OP_SUM), 108, {"does not fit", "counts"});

    const Stream stream;
    expect_ok(reduce_into(sum, too_large, FUNDAL_OP_SUM, {}, stream));
    expect_failure(count == 4 ? fundal_stream_sync(stream) : fundal_sync(), 108, {"queued", "does not fit", "counts"});
    REQUIRE(sum.read()[0] == 7);
    expect_ok(reduce_into(sum, too_large, FUNDAL_OP_SUM, {}, stream));
    expect_failure(fundal_memcpy(&on_host, sum.view().data, 8, stream), 108, {"queued", "does not fit"});

    expect_ok(fundal_graph_begin(stream));
    expect_ok(reduce_into(sum, too_large, FUNDAL_OP_SUM, {}, stream));
    expect_failure(fundal_graph_run(Graph(stream), nullptr), 108, {"queued", "does not fit"});

    expect_ok(reduce_into(sum, array, FUNDAL_OP_SUM, {}, stream));
    stream.sync();
    REQUIRE(sum.read()[0] == INT64_MAX);
    expect_ok(reduce_into(sum, {section(array.view(), 0, count + 1, 2), FUNDAL_TYPE_INT64}, FUNDAL_OP_SUM));
    REQUIRE(sum.read()[0] == INT64_MIN);
  }
}

TEST_CASE("A reduction with wrong axes, shapes or kinds is refused and changes nothing") {
  const OnDevice<double> field(std::vector<double>(6, 1), {2, 3}, "speed");
  const OnDevice<double> profile({7, 7, 7}, {3}, "profile");
  expect_failure(reduce_into(profile, field, FUNDAL_OP_SUM, {0}), 107, {"[3]", "[2]", "speed", "profile"});
  expect_failure(reduce_into(profile, field, FUNDAL_OP_SUM), 107, {"[3]"});
  expect_failure(reduce_into(profile, field, FUNDAL_OP_SUM, {1, 1}), 108, {"2 after 2"});
  expect_failure(reduce_into(profile, field, FUNDAL_OP_SUM, {1, 0}), 108, {"must rise"});
  expect_failure(reduce_into(profile, field, FUNDAL_OP_SUM, {2}), 108, {"rank 2"});
  expect_failure(reduce_into(profile, field, FUNDAL_OP_REPLACE, {1}), 108, {"FUNDAL_OP_MAXABS"});
  expect_failure(reduce_into({profile.view(), FUNDAL_TYPE_INT64}, field, FUNDAL_OP_MAX, {1}), 108, {"int64", "real64"});
  expect_failure(reduce_into(profile, field, FUNDAL_OP_SUM, {1}, nullptr, &profile.view()), 107,
                 {"factors", "same rank"});
  REQUIRE(profile.read() == std::vector<double>{7, 7, 7});
}

TEST_CASE("Sections and results that are too many for one launch or one stage", "[.large]") {
  const OnDevice<std::int8_t> bytes({1, 2, 3}, {3});
  fundal_view repeated = dense(bytes.view().data, 1, {3, 400'000'000});
  repeated.stride[1] = 0;
  int64_t sum = 0;
  expect_ok(fundal_reduce(&sum, FUNDAL_OP_SUM, &repeated, FUNDAL_TYPE_INT8, nullptr));
  REQUIRE(sum == 2'400'000'000);

  RandomViews random(seed());
  const Extents shape{1500, 2, 1401};
  const auto values = random_values<float>(random, 1500 * 2 * 1401);
  std::vector<float> sums(1500 * 1401);
  const fundal_view on_host = dense(sums.data(), 4, {1500, 1401});
  expect_ok(reduce_into({on_host, FUNDAL_TYPE_REAL32}, OnDevice<float>(values, shape), FUNDAL_OP_SUM, {0, 2}));
  REQUIRE(holds<float>(on_host, by_plain_loop(values, shape, {1500, 1, 1401}, FUNDAL_OP_SUM)));
}
