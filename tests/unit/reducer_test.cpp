// What reductions over ranks build on, with the ranks taking turns in one process.
#include <cmath>

#include "runtime/runtime.hpp"
#include "support/arenas.hpp"

// Apart from the other unit tests, which use the library's names and not these.
namespace support {
namespace {

using Chunks = std::vector<std::vector<int64_t>>;

// Adds a rank's words to those of the ranks before it, so that the last gets the whole result.
fundal::Combiner after_earlier_ranks(Chunks& totals) {
  return [&totals, chunk = std::size_t{0}](fundal::Submission& call, const fundal::Operand& words, bool adds,
                                           bool) mutable {
    std::vector<int64_t> own(unsigned_size(words.view.extent[0]));
    const fundal::Operand on_host{{}, dense(own.data(), 8, {std::ssize(own)}), FUNDAL_TYPE_INT64};
    call.copy(on_host, words);
    if (chunk == totals.size()) totals.emplace_back(own.size(), adds ? 0 : INT64_MIN);
    std::vector<int64_t>& total = totals[chunk++];
    REQUIRE(total.size() == own.size());
    REQUIRE(std::ssize(own) * 8 <= 32 * MiB);
    for (std::size_t k = 0; k < own.size(); ++k)
      total[k] = own[k] = adds ? total[k] + own[k] : std::max(total[k], own[k]);
    call.copy(words, on_host);
  };
}

void reduce(const fundal_view& dst, const fundal_view& src, fundal_type type, int op, fundal::ReductionOptions options,
            const fundal::Combiner& combiner, fundal_stream stream = nullptr) {
  fundal::Runtime& runtime = fundal::runtime();
  fundal::Submission::run(runtime.services, runtime.streams.find(stream), [&](fundal::Submission& call) {
    const fundal::Reduction reduction(call, call.destination(dst, fundal::result_type(op, type), "destination"),
                                      call.source(src, type, "source"), op, options);
    runtime.reducer.run(call, reduction, combiner);
  });
  must(fundal_stream_sync(stream));
}

}  // namespace

TEMPLATE_TEST_CASE("The parts of any split combine to the bits of the whole", "", std::int32_t, int64_t, float,
                   double) {
  RandomViews random(seed());
  const Stream stream;
  for (int round = 0; round < 60; ++round) {
    const bool has_many_chunks = round == 0;
    const Extents shape = has_many_chunks ? Extents{300, 2, 250}
                                          : Extents{1 + random.below(70), 1 + random.below(30), 1 + random.below(20)};
    std::vector<TestType> values(unsigned_size(shape[0] * shape[1] * shape[2]));
    for (TestType& value : values) {
      const int binades = std::is_integral_v<TestType> ? 10 : std::numeric_limits<TestType>::max_exponent - 30;
      const auto exponent = static_cast<int>(random.below(2 * binades) - binades);
      value = static_cast<TestType>(std::ldexp(static_cast<double>(random.below(2'000'000) - 1'000'000), exponent));
    }
    const Memory array(std::ssize(bytes_of(values)), random.one_in(4) ? kPageable : FUNDAL_SPACE_DEVICE);
    array.write(bytes_of(values));
    const fundal_view whole = dense(array.data(), sizeof(TestType), shape);

    std::vector<int> keep;
    Extents kept;
    for (const int axis : {0, 1, 2}) {
      if (has_many_chunks ? axis == 1 : random.one_in(2)) continue;
      keep.push_back(axis);
      kept.push_back(shape[unsigned_size(axis)]);
    }
    const int op = FUNDAL_OP_SUM + (round % 2 == 0 ? 0 : static_cast<int>(random.below(4)));
    const int64_t size = op == FUNDAL_OP_SUM && std::is_integral_v<TestType> ? 8 : int64_t{sizeof(TestType)};
    const Memory expected(size * element_count(dense(nullptr, 1, kept)));
    const Memory result(expected.size(), random.one_in(2) ? kPageable : FUNDAL_SPACE_DEVICE);
    reduce(dense(expected.data(), size, kept), whole, kTypeOf<TestType>, op, {keep}, nullptr);

    const auto split = static_cast<int>(random.below(3));
    CAPTURE(seed(), round, shape, keep, op, split);
    Chunks totals;
    for (int64_t rank = 0, begin = 0; rank < 3; ++rank) {
      const int64_t count = rank == 2 ? whole.extent[split] - begin : random.below(whole.extent[split] - begin + 1);
      Extents lower;
      for (const int axis : keep) lower.push_back(axis == split ? begin : 0);
      reduce(dense(result.data(), size, kept), section(whole, split, begin, count), kTypeOf<TestType>, op,
             {keep, nullptr, lower}, after_earlier_ranks(totals), random.one_in(2) ? fundal_stream{stream} : nullptr);
      begin += count;
    }
    REQUIRE(result.read() == expected.read());
    if (has_many_chunks && std::is_same_v<TestType, double>) REQUIRE(totals.size() > 1);
  }
}

TEST_CASE("A box outside the destination is refused before any rank is asked") {
  std::vector<double> values(4, 1);
  std::vector<double> results(5, 7);
  const std::vector<int> keep{0};
  Chunks totals;
  const auto reduce_from = [&](int64_t lower) {
    reduce(dense(results.data(), 8, {5}), dense(values.data(), 8, {4}), FUNDAL_TYPE_REAL64, FUNDAL_OP_SUM,
           {keep, nullptr, {&lower, 1}}, after_earlier_ranks(totals));
  };
  for (const int64_t lower : {int64_t{-1}, int64_t{2}, INT64_MAX}) REQUIRE_THROWS_AS(reduce_from(lower), fundal::Error);
  REQUIRE(totals.empty());
  REQUIRE(results == std::vector<double>(5, 7));
  reduce_from(1);
  REQUIRE(results == std::vector<double>{0, 1, 1, 1, 1});
}

}  // namespace support
