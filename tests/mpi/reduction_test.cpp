// Global reductions have the bits that one rank gets for the whole array.
#include "mpi/grid_model.hpp"

using namespace support;

TEST_CASE("Random global profiles match the same reduction on one rank") {
  const Job job;
  const Stream stream;
  RandomViews random(seed());
  for (int round = 0; round < from_environment("TEST_PATTERNS", 60); ++round) {
    INFO("round " << round);
    const Extents shape{1 + random.below(40), 1 + random.below(random.one_in(8) ? 200 : 20), 1 + random.below(9)};
    Reals values;
    PointBox{{}, {shape[0], shape[1], shape[2], 1}}.for_each(
        [&](const Point& p) { values.push_back(std::ldexp(scrambled(p, round), static_cast<int>(p[0]))); });
    const Memory memory(8 * std::ssize(values), random_space(random));
    memory.write(bytes_of(values));
    const fundal_view whole = dense(memory.data(), 8, shape);

    std::vector<int> keep;
    Extents kept_shape;
    for (int axis = 0; axis < 3; ++axis) {
      if (random.one_in(2)) continue;
      keep.push_back(axis);
      kept_shape.push_back(shape[unsigned_size(axis)]);
    }
    const int split = static_cast<int>(random.below(3));
    Extents cuts{0, shape[unsigned_size(split)]};
    for (int rank = 1; rank < job.size; ++rank) cuts.push_back(random.below(cuts[1] + 1));
    std::ranges::sort(cuts);
    const int64_t first = cuts[unsigned_size(job.rank)];
    const fundal_view own = section(whole, split, first, cuts[unsigned_size(job.rank) + 1] - first);
    Extents lower;
    for (const int axis : keep) lower.push_back(axis == split ? first : 0);

    const int op = FUNDAL_OP_SUM + static_cast<int>(random.one_in(2) ? 0 : random.below(4));
    const bool squares = op == FUNDAL_OP_SUM && random.one_in(2);
    const int64_t bytes = 8 * element_count(dense(nullptr, 8, kept_shape));
    const Memory expected(bytes);
    const Memory result(bytes, random_space(random));
    const fundal_view reference = dense(expected.data(), 8, kept_shape);
    const int kept = static_cast<int>(keep.size());
    expect_ok(fundal_reduce_into(&reference, FUNDAL_TYPE_REAL64, &whole, FUNDAL_TYPE_REAL64, op, kept, keep.data(),
                                 squares ? &whole : nullptr, nullptr));
    const fundal_global_reduction reduction{dense(result.data(), 8, kept_shape),
                                            FUNDAL_TYPE_REAL64,
                                            own,
                                            FUNDAL_TYPE_REAL64,
                                            op,
                                            kept,
                                            keep.data(),
                                            squares ? &own : nullptr,
                                            kept,
                                            lower.data()};
    expect_ok(fundal_global_reduce_into(&reduction, MPI_COMM_WORLD, FUNDAL_NO_WAIT,
                                        random.one_in(2) ? fundal_stream{stream} : nullptr));
    must(fundal_stream_sync(stream));
    expect_same(result.read(), expected.read());

    double dot = 0;
    double global_dot = 0;
    expect_ok(fundal_dot(&dot, &whole, &whole, FUNDAL_TYPE_REAL64, nullptr));
    expect_ok(fundal_global_dot(&global_dot, &own, &own, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, stream));
    REQUIRE(global_dot == dot);
  }
}

TEST_CASE("A global profile that one rank gets wrong changes nothing on any") {
  const Job job;
  const Memory memory(8 * 40);
  const fundal_view dst = dense(memory.data(), 8, {8});
  const fundal_view src = dense(memory.data() + 64, 8, {4, 5});
  fill_with(dst, 7);
  fill_with(src, 1);
  const int keep = 0;
  const auto reduce = [&](const fundal_view& into, int op, int64_t lower) {
    const fundal_global_reduction reduction{
        into, FUNDAL_TYPE_REAL64, src, FUNDAL_TYPE_REAL64, op, 1, &keep, nullptr, 1, &lower};
    return fundal_global_reduce_into(&reduction, MPI_COMM_WORLD, 0, nullptr);
  };
  const std::string culprit = "on rank " + std::to_string(job.size - 1);
  REQUIRE(reduce(dst, FUNDAL_OP_SUM, job.is_last() ? 5 : 0) != 0);
  expect_text(fundal_last_error(), {culprit});
  if (job.size > 1) {
    expect_failure(reduce(dst, job.is_last() ? FUNDAL_OP_MIN : FUNDAL_OP_SUM, 0), 107, {"FUNDAL_OP_MIN"});
    expect_failure(reduce(section(dst, 0, 0, job.is_last() ? 7 : 8), FUNDAL_OP_SUM, 0), 107, {"shape [7]"});
    const fundal_global_reduction of_squares{section(dst, 0, 0, 4),
                                             FUNDAL_TYPE_REAL64,
                                             src,
                                             FUNDAL_TYPE_REAL64,
                                             FUNDAL_OP_SUM,
                                             1,
                                             &keep,
                                             job.is_last() ? &src : nullptr,
                                             0,
                                             nullptr};
    expect_failure(fundal_global_reduce_into(&of_squares, MPI_COMM_WORLD, 0, nullptr), 107, {"with factors"});
  }
  const fundal_global_reduction without_lower{
      dst, FUNDAL_TYPE_REAL64, src, FUNDAL_TYPE_REAL64, FUNDAL_OP_SUM, 1, &keep, nullptr, 0, nullptr};
  expect_failure(fundal_global_reduce_into(&without_lower, MPI_COMM_WORLD, 0, nullptr), 107, {"[8]", "[4]"});
  expect_all(dst, 7);
  expect_ok(reduce(dst, FUNDAL_OP_SUM, 4));
  expect_all(section(dst, 0, 0, 4), 0);
  expect_all(section(dst, 0, 4, 4), 5 * job.size);
}
