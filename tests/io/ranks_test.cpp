// Files that ranks share.
#include <fundal_io_mpi.h>

#include <optional>

#include "io/files.hpp"
#include "io/full_disk.hpp"
#include "mpi/job.hpp"

using namespace support;

namespace {

struct SharedFolder {
  std::optional<Folder> owner;
  std::string path = "io-test-XXXXXX";

  explicit SharedFolder(const Job& job) {
    if (job.rank == 0) path = owner.emplace().path();
    MPI_Bcast(path.data(), static_cast<int>(path.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  }
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  ~SharedFolder() {
    abort_after_failure();
    MPI_Barrier(MPI_COMM_WORLD);
  }
};

// Boxes that tile the shape, by cutting one after another in two. Some are empty.
std::vector<Box> random_tiling(RandomViews& random, const Extents& shape, int64_t dims, int ranks) {
  std::vector<Box> boxes{{Extents(shape.size()), shape}};
  const bool cuts_last_axis = random.one_in(3);
  while (std::ssize(boxes) < ranks) {
    Box& first = boxes[unsigned_size(random.below(std::ssize(boxes)))];
    const std::size_t axis = unsigned_size(cuts_last_axis ? dims - 1 : random.below(dims));
    Box second = first;
    first.extents[axis] = random.below(first.extents[axis] + 1);
    second.lower[axis] += first.extents[axis];
    second.extents[axis] -= first.extents[axis];
    boxes.push_back(second);
  }
  return boxes;
}

}  // namespace

TEST_CASE("Any split makes the file of one process, and any boxes come back", "[.][ranks]") {
  const Job job;
  const SharedFolder folder(job);
  const std::string path = folder.path + "/shared.h5";
  const Stream stream;
  RandomViews alike(seed());
  RandomViews own(seed() + 1 + static_cast<unsigned>(job.rank));
  for (int round = 0; round < from_environment("TEST_FILES", 40); ++round) {
    CAPTURE(round, job.rank);
    Extents shape(unsigned_size(1 + alike.below(4)));
    const double side = std::pow(alike.one_in(3) ? 1e3 : 1e6, 1.0 / static_cast<double>(shape.size()));
    for (int64_t& extent : shape) extent = 1 + alike.below(static_cast<int64_t>(1.5 * side));
    const int64_t dims = 1 + alike.below(std::ssize(shape));
    const unsigned flags = alike.one_in(3) ? FUNDAL_FILE_SINGLE : 0;
    const Bytes values = counting<double>(shape, round);
    const auto some_stream = [&] { return own.one_in(2) ? stream : fundal_stream{}; };

    const Box had = random_tiling(alike, shape, dims, job.size)[unsigned_size(job.rank)];
    const Interior q(8, had.extents, random_space(own));
    q.set(bytes_in(values, 8, shape, had));
    fundal_file file = nullptr;
    expect_ok(fundal_file_create_mpi(&file, path.c_str(), MPI_COMM_WORLD));
    expect_ok(write_box(file, "q", q, {had.lower.begin(), had.lower.begin() + dims}, FUNDAL_TYPE_REAL64, flags,
                        some_stream()));
    expect_ok(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));

    const Box tile = random_tiling(alike, shape, alike.one_in(2) ? 1 : dims, job.size)[unsigned_size(job.rank)];
    const Box wanted = alike.one_in(3) ? random_box_in(own, shape) : tile;
    const Interior part(8, wanted.extents, random_space(own));
    expect_ok(fundal_file_open_mpi(&file, path.c_str(), MPI_COMM_WORLD));
    expect_ok(read_box(file, "q", part, wanted.lower, FUNDAL_TYPE_REAL64, some_stream()));
    expect_ok(fundal_file_close(&file, 0));
    expect_same(part.get(), bytes_in(values, 8, shape, wanted));
    if (job.rank != 0 || flags != 0) continue;
    save_counting(folder.path + "/alone.h5", shape, round);
    expect_same(contents_of(path), contents_of(folder.path + "/alone.h5"));
  }
}

TEST_CASE("What one rank gets wrong fails on all, and the checkpoint stays", "[.][ranks]") {
  const Job job;
  REQUIRE(job.size > 1);
  const SharedFolder folder(job);
  const std::string path = folder.path + "/a.h5";
  if (job.rank == 0) save_counting(path, {10});
  const int64_t odd = job.is_last() ? 1 : 0;
  const int64_t lower = 50000 * int64_t{job.rank};
  const Interior q(8, {50000, 2});

  fundal_file file = nullptr;
  expect_failure(fundal_file_create_mpi(&file, (path + std::to_string(odd)).c_str(), MPI_COMM_WORLD),
                 FUNDAL_ERR_SHAPE_MISMATCH, {"the path", "rank 0 has"});
  expect_ok(fundal_file_create_mpi(&file, path.c_str(), MPI_COMM_WORLD));
  expect_failure(write_box(file, "q", q, {lower - odd}), FUNDAL_ERR_INVALID_ARGUMENT, {"a.h5", "\"q\"", "overlaps"});
  expect_failure(write_box(file, "q", q, {lower + odd}), FUNDAL_ERR_INVALID_ARGUMENT, {"hole: 2 elements"});
  expect_failure(write_box(file, "q", Interior(8, {50000, 2 + odd}), {lower}), FUNDAL_ERR_SHAPE_MISMATCH,
                 {"dimension 2"});
  expect_failure(write_box(file, "q", q, {lower}, odd != 0 ? FUNDAL_TYPE_INT64 : FUNDAL_TYPE_REAL64),
                 FUNDAL_ERR_SHAPE_MISMATCH, {"int64", "real64"});
  expect_failure(write_box(file, odd != 0 ? "p" : "q", q, {lower}), FUNDAL_ERR_SHAPE_MISMATCH, {"\"p\"", "\"q\""});
  const Interior step(8, {});
  step.set(counting<double>({}, static_cast<int>(odd)));
  expect_failure(write_box(file, "step", step, {}), FUNDAL_ERR_INVALID_ARGUMENT, {"\"step\"", "values differ"});
  expect_failure(fundal_file_close(&file, 0), FUNDAL_ERR_INVALID_ARGUMENT, {"earlier file is kept"});

  expect_ok(fundal_file_create_mpi(&file, path.c_str(), MPI_COMM_WORLD));
  {
    const Interior plane(8, {50000, 1});
    std::optional<FullDisk> full;
    if (job.is_last()) full.emplace(100 * KiB);
    expect_ok(write_box(file, "q", plane, {0, job.rank}));
    expect_failure(fundal_file_close(&file, 0), FUNDAL_ERR_BACKEND, {"a.h5", "\"q\"", "File too large"});
  }
  REQUIRE(entries_in(folder.path) == 1);
  expect_counting(path, {10});
}

TEST_CASE("Damage in one rank's box fails on all", "[.][ranks]") {
  const Job job;
  const SharedFolder folder(job);
  const std::string path = folder.path + "/a.h5";
  const int64_t side = 48 * int64_t{job.size};
  if (job.rank == 0) {
    save_counting(path, {side, side});
    const Bytes bytes = contents_of(path);
    flip_bit(path, std::ranges::search(bytes, bytes_of(std::vector<double>{2000})).begin() - bytes.begin());
  }
  fundal_file file = nullptr;
  expect_ok(fundal_file_open_mpi(&file, path.c_str(), MPI_COMM_WORLD));
  const int64_t lower = 48 * int64_t{job.rank};
  expect_failure(read_box(file, "q", Interior(8, {48, side}), {lower, 0}), FUNDAL_ERR_CORRUPTED, {"a.h5", "\"q\""});
  expect_failure(read_box(file, "q", Interior(8, {side, 48}), {0, lower}), FUNDAL_ERR_CORRUPTED, {"a.h5", "\"q\""});
  expect_ok(fundal_file_close(&file, 0));
}

TEST_CASE("A grid with nothing to show is written, and one rank warns of it", "[.][bare]") {
  const Job job;
  const SharedFolder folder(job);
  std::array points{0.0, 0.5, 1.0};
  const fundal_view axis = dense(points.data(), 8, {3});
  fundal_file file = nullptr;
  expect_ok(fundal_file_create_mpi(&file, (folder.path + "/bare.h5").c_str(), MPI_COMM_WORLD));
  expect_ok(fundal_file_describe(file, &axis, &axis, &axis, FUNDAL_TYPE_REAL64, nullptr));
  expect_ok(fundal_file_close(&file, 0));
  REQUIRE(std::filesystem::exists(folder.path + "/bare.xdmf"));
}
