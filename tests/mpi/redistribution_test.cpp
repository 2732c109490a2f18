#include <array>

#include "mpi/job.hpp"

using namespace support;

namespace {

using Three = std::array<int64_t, 3>;

struct Box {
  Three lower;
  Three upper;

  [[nodiscard]] Extents shape(int64_t variables) const {
    return {upper[0] - lower[0] + 1, upper[1] - lower[1] + 1, upper[2] - lower[2] + 1, variables};
  }

  // Each cell's value names it.
  [[nodiscard]] Reals values(int64_t variables, double offset) const {
    Reals result;
    for (int64_t v = 0; v < variables; ++v) {
      for (int64_t k = lower[2]; k <= upper[2]; ++k) {
        for (int64_t j = lower[1]; j <= upper[1]; ++j) {
          for (int64_t i = lower[0]; i <= upper[0]; ++i) {
            result.push_back(offset + static_cast<double>(i + 1000 * (j + 1000 * (k + 1000 * v))));
          }
        }
      }
    }
    return result;
  }
};

// Cuts a box in two until each rank has one. Some are empty.
Box random_share(RandomViews& random, const Box& whole, const Job& job) {
  std::vector<Box> boxes{whole};
  while (std::ssize(boxes) < job.size) {
    Box& box = boxes[unsigned_size(random.below(std::ssize(boxes)))];
    const std::size_t axis = unsigned_size(random.below(3));
    Box other = box;
    other.lower[axis] += random.below(box.upper[axis] - box.lower[axis] + 2);
    box.upper[axis] = other.lower[axis] - 1;
    boxes.push_back(other);
  }
  return boxes[unsigned_size(random_order(random, job.size)[unsigned_size(job.rank)])];
}

Box pencil_of(const Three& points, const std::array<int, 2>& grid, int rank, int axis, unsigned flags = 0) {
  Box box{};
  expect_ok(fundal_pencil_bounds(box.lower.data(), box.upper.data(), points.data(), grid.data(), rank, axis, flags));
  return box;
}

fundal_status create(fundal_redistribution* handle, const Box* had, const Box* wanted, const std::vector<int>* perm) {
  return fundal_redistribution_create(handle, MPI_COMM_WORLD, 3, had->lower.data(), had->upper.data(),
                                      wanted->lower.data(), wanted->upper.data(), static_cast<int>(perm->size()),
                                      perm->data());
}

// The destination has a layer of padding, which must stay as it is.
void run_and_check(const Redistribution& redistribution, const Box& had, const Box& wanted, std::vector<int> perm,
                   int64_t variables, int space, fundal_stream stream) {
  if (perm.size() == 3) perm.push_back(3);
  const double offset = static_cast<double>(space + variables) / 8;
  const Reals values = had.values(variables, offset);
  const Memory source(8 * std::ssize(values), space);
  source.write(bytes_of(values));
  const fundal_view src = dense(source.data(), 8, had.shape(variables));

  const Reals wanted_values = wanted.values(variables, offset);
  const fundal_view in_order = permuted(dense(wanted_values.data(), 8, wanted.shape(variables)), perm);
  Extents padded = extents_of(in_order);
  ++padded[0];
  const Memory target(8 * element_count(dense(nullptr, 8, padded)), space);
  Bytes expected = random_bytes(target.size(), 1);
  target.write(expected);
  const fundal_view dst = section(dense(target.data(), 8, padded), 0, 0, in_order.extent[0]);
  scatter(moved(dst, target.data(), expected.data()), gathered(in_order));

  expect_ok(fundal_redistribution_run(redistribution, &dst, &src, FUNDAL_TYPE_REAL64, stream));
  expect_same(target.read(), expected);
}

}  // namespace

TEST_CASE("Random boxes are redistributed, cell by cell") {
  const Job job;
  RandomViews random(seed());
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_PATTERNS", 40) / 2; ++round) {
    INFO("round " << round);
    const Box whole{{-3, 1, 0}, {random.below(30), 1 + random.below(20), random.below(9)}};
    const Box had = random_share(random, whole, job);
    const Box part = random_share(random, whole, job);
    const Box wanted = random.one_in(8) ? whole : part;
    const std::vector<int> perm = random_order(random, random.one_in(4) ? 4 : 3);
    const Redistribution redistribution(create, &had, &wanted, &perm);
    for (int step = 0; step < 3; ++step) {
      const int64_t variables = 1 + random.below(2);
      run_and_check(redistribution, had, wanted, perm, variables, random_space(random),
                    step == 1 ? fundal_stream{stream} : nullptr);
    }
  }
  REQUIRE(stats().allocs == 0);
}

TEST_CASE("A redistribution takes more shapes than it keeps plans for") {
  const Job job;
  const Box had = pencil_of({5, 7, 3}, {job.size, 1}, job.rank, 0);
  const Box wanted = pencil_of({5, 7, 3}, {job.size, 1}, job.rank, 1);
  const std::vector<int> perm{1, 0, 2};
  const Redistribution redistribution(create, &had, &wanted, &perm);
  for (int step = 0; step < 40; ++step) {
    run_and_check(redistribution, had, wanted, perm, 1 + step % 19, FUNDAL_SPACE_DEVICE, nullptr);
  }
  REQUIRE(stats().allocs <= 16 * 2 * job.size);
}

TEST_CASE("Pencils whose messages are large go from peer to peer", "[.][stages]") {
  const Job job;
  const Three points{300, 300, 48 * job.size * job.size};
  const Box had = pencil_of(points, {1, job.size}, job.rank, 1);
  const Box wanted = pencil_of(points, {1, job.size}, job.rank, 2);
  const std::vector<int> perm{2, 0, 1};
  const Redistribution redistribution(create, &had, &wanted, &perm);
  run_and_check(redistribution, had, wanted, perm, 1, FUNDAL_SPACE_DEVICE, nullptr);
}

TEST_CASE("Pencils are those of 2DECOMP&FFT, or of cuDecomp") {
  for (int rank = 0; rank < 4; ++rank) {
    REQUIRE(pencil_of({3, 17, 2}, {4, 1}, rank, 0).shape(1)[1] == (rank == 3 ? 5 : 4));
    REQUIRE(pencil_of({3, 17, 2}, {4, 1}, rank, 0, FUNDAL_PENCIL_EXTRA_FIRST).shape(1)[1] == (rank == 0 ? 5 : 4));
    REQUIRE(pencil_of({3, 2, 17}, {1, 4}, rank, 0).shape(1)[2] == (rank == 3 ? 5 : 4));
    REQUIRE(pencil_of({3, 2, 17}, {1, 4}, rank, 0, FUNDAL_PENCIL_EXTRA_FIRST).shape(1)[2] == (rank == 0 ? 5 : 4));
  }
  const std::array<Box, 3> expected{{{{0, 6, 12}, {5, 11, 17}}, {{3, 0, 12}, {5, 11, 17}}, {{3, 8, 0}, {5, 11, 17}}}};
  for (int axis = 0; axis < 3; ++axis) {
    const Box box = pencil_of({6, 12, 18}, {2, 3}, 5, axis);
    REQUIRE(box.lower == expected.at(unsigned_size(axis)).lower);
    REQUIRE(box.upper == expected.at(unsigned_size(axis)).upper);
  }
  Three bounds{1, 1, 1};
  const std::array grid{2, 3};
  expect_failure(fundal_pencil_bounds(bounds.data(), bounds.data(), bounds.data(), grid.data(), 6, 0, 0), 108,
                 {"rank 6"});
}

TEST_CASE("Boxes that do not fit are refused on every rank at once, and arrays sooner or later") {
  const Job job;
  const Box own{{job.rank, 0, 0}, {job.rank, 3, 1}};
  const std::vector<int> perm{0, 1, 2};
  const std::string culprit = "on rank " + std::to_string(job.size - 1);
  fundal_redistribution refused = nullptr;

  Box wider = own;
  if (job.is_last()) ++wider.upper[1];
  expect_failure(create(&refused, &own, &wider, &perm), 108, {culprit, "2 cells", "0:4"});
  if (job.size > 1) {
    wider = own;
    if (job.is_last()) wider.lower[0] = 0;
    expect_failure(create(&refused, &wider, &own, &perm), 108, {"[0:0,0:3,0:1] overlaps rank"});
    const std::vector<int> differing = job.is_last() ? std::vector{1, 0, 2} : perm;
    expect_failure(create(&refused, &own, &own, &differing), 107, {culprit, "perm"});
  }
  const std::vector<int> twice{0, job.is_last() ? 0 : 1, 2};
  expect_failure(create(&refused, &own, &own, &twice), 108, {culprit, "perm"});
  REQUIRE(refused == nullptr);

  const Redistribution redistribution(create, &own, &own, &perm);
  run_and_check(redistribution, own, own, perm, 1, FUNDAL_SPACE_DEVICE, nullptr);
  const Memory memory(1000);
  const fundal_view src = dense(memory.data(), 8, {1, 4, 2, 1});
  const fundal_view dst = dense(memory.data() + 512, 8, {1, job.is_last() ? 5 : 4, 2, 1});
  const auto run = [&] { return fundal_redistribution_run(redistribution, &dst, &src, FUNDAL_TYPE_REAL64, nullptr); };
  expect_failure(first_failure(run), 107, {culprit, "[1,5,2,1]", "[1,4,2,1]"});
}

TEST_CASE("A gather needs no array where the box is empty, and may be done in place") {
  const Job job;
  const std::vector<int> perm{0, 1, 2};
  const Box own{{0, 0, job.rank}, {3, 1, job.rank}};
  const Box all_or_none{{0, 0, 0}, {3, 1, job.is_last() ? job.size - 1 : -1}};
  const Redistribution gathering(create, &own, &all_or_none, &perm);
  const Memory memory(8 * 8 * int64_t{job.size});
  const fundal_view src = dense(memory.data(), 8, {4, 2, 1});
  const fundal_view whole = dense(memory.data(), 8, {4, 2, job.size});
  const fundal_view unallocated{nullptr, 8, 3, {7, 7, 7}, {8, 56, 392}};
  fill_with(src, 10 + job.rank);
  expect_ok(
      fundal_redistribution_run(gathering, job.is_last() ? &whole : &unallocated, &src, FUNDAL_TYPE_REAL64, nullptr));
  for (int rank = 0; rank < job.size && job.is_last(); ++rank) expect_all(section(whole, 2, rank, 1), 10 + rank);
}

TEST_CASE("A redistribution in place reads every cell before it overwrites any") {
  const Job job;
  const std::vector<int> turned{1, 0, 2};
  const Box plane{{0, 0, job.rank}, {39, 49, job.rank}};
  const Redistribution turning(create, &plane, &plane, &turned);
  const Reals values = plane.values(1, 0);
  const Memory memory(8 * std::ssize(values));
  memory.write(bytes_of(values));
  const fundal_view src = dense(memory.data(), 8, {40, 50, 1});
  const fundal_view dst = dense(memory.data(), 8, {50, 40, 1});
  expect_ok(fundal_redistribution_run(turning, &dst, &src, FUNDAL_TYPE_REAL64, nullptr));
  expect_same(memory.read(), gathered(permuted(dense(values.data(), 8, {40, 50, 1}), turned)));
}
