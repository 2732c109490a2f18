// Files of one process.
#include <chrono>
#include <thread>

#include "io/files.hpp"
#include "io/full_disk.hpp"

using namespace support;
namespace fs = std::filesystem;

namespace {

int64_t bytes_read_so_far() {
  std::string name;
  int64_t bytes = -1;
  std::ifstream("/proc/self/io") >> name >> bytes;
  return bytes;
}

}  // namespace

TEST_CASE("Any section in any memory comes back, whole or as any box") {
  const Folder folder;
  const Arenas arenas;
  const Stream stream;
  RandomViews random(seed());
  for (int round = 0; round < from_environment("TEST_FILES", 100); ++round) {
    CAPTURE(round);
    const int64_t size = random.element_size();
    const Extents shape = random.shape(kArenaBytes / 4 / size);
    const fundal_view array = random.view(arenas.any(random).data(), kArenaBytes, size, shape, false);
    const Bytes values = random_bytes(element_count(array) * size, unsigned_size(round));
    const fundal_view host = dense(values.data(), size, shape);
    expect_ok(fundal_copy(&array, &host, nullptr));

    fundal_file file = nullptr;
    expect_ok(fundal_file_create(&file, (folder / "a.h5").c_str()));
    expect_ok(fundal_file_write(file, "group/a", &array, FUNDAL_TYPE_OTHER, 0, nullptr, 0, nullptr));
    expect_ok(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
    expect_ok(fundal_file_open(&file, (folder / "a.h5").c_str()));

    int rank = -1;
    Extents extents(FUNDAL_MAX_RANK);
    expect_ok(fundal_file_shape(file, "/group/a", &rank, extents.data()));
    extents.resize(unsigned_size(rank));
    REQUIRE(extents == shape);
    const Box box = random_box_in(random, shape);
    const Interior part(size, box.extents, random.one_in(3) ? kPageable : FUNDAL_SPACE_DEVICE);
    expect_ok(
        read_box(file, "group/a", part, box.lower, FUNDAL_TYPE_OTHER, random.one_in(2) ? stream : fundal_stream{}));
    expect_same(part.get(), bytes_in(values, size, shape, box));
    expect_ok(fundal_file_close(&file, 0));
  }
  REQUIRE(entries_in(folder.path()) == 1);
}

TEST_CASE("The file has the values at the write's point of the stream") {
  const Folder folder;
  const Stream stream;
  const Extents shape{100, 90, 80};
  const Interior q(8, shape);
  const Interior source(8, shape);
  source.set(counting<double>(shape));
  const double later = -1;

  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, (folder / "a.h5").c_str()));
  expect_ok(fundal_copy(q.view(), source.view(), stream));
  expect_ok(write_box(file, "q", q, {0}, FUNDAL_TYPE_REAL64, FUNDAL_FILE_SINGLE, stream));
  expect_ok(fundal_fill(q.view(), &later, stream));
  expect_ok(fundal_file_close(&file, 0));
  expect_counting(folder / "a.h5", shape);
  REQUIRE(fs::file_size(folder / "a.h5") < 100 * 90 * 80 * 5);
}

TEST_CASE("A file gets its name with no further call, and the earlier one is whole until then") {
  const Folder folder;
  const std::string path = folder / "a.h5";
  save_counting(path, {10});
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a.h5", folder / "link.h5");
  const auto earlier_size = fs::file_size(path);

  const Interior q(8, {5000});
  q.set(counting<double>({5000}));
  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, (folder / "link.h5").c_str()));
  expect_ok(write_box(file, "q", q, {}));
  expect_ok(fundal_file_wait(&file));
  expect_counting(path, {10});
  expect_ok(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
  for (int naps = 0; naps < 6000 && fs::file_size(path) == earlier_size; ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  REQUIRE(fs::file_size(path) > earlier_size);
  expect_counting(path, {5000});
  expect_ok(fundal_file_wait(&file));
  REQUIRE(file == nullptr);
  REQUIRE(fs::is_symlink(folder / "link.h5"));
  REQUIRE(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("Files in one folder do not take each other for leftovers") {
  const Folder folder;
  const Interior q(8, {10});
  q.set(counting<double>({10}));
  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, (folder / "a.h5").c_str()));
  save_counting(folder / "b.h5", {3});
  save_counting(folder / "a.h5", {4});
  expect_ok(write_box(file, "q", q, {}));
  expect_ok(fundal_file_close(&file, 0));
  expect_counting(folder / "a.h5", {10});
}

TEST_CASE("Snapshots keep to their limit", "[.][limit]") {
  const Folder folder;
  const Extents shape{256, 256, 128};
  const Interior q(8, shape, kPageable);
  q.set(counting<double>(shape));
  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, (folder / "a.h5").c_str()));
  expect_ok(fundal_pool_trim());
  const auto resident_bytes = [] {
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * getpagesize();
  };
  const int64_t before = resident_bytes();
  expect_ok(write_box(file, "q", q, {}));
  REQUIRE(resident_bytes() - before < 16 * MiB);
  expect_ok(fundal_file_close(&file, 0));
  expect_counting(folder / "a.h5", shape);
}

TEST_CASE("A small box costs a small read, and is verified") {
  const Folder folder;
  const std::string path = folder / "a.h5";
  const Extents shape{128, 128, 64};
  save_counting(path, shape);
  const Bytes bytes = contents_of(path);
  const Bytes wanted = bytes_of(std::vector<double>{5 + 128 * (6 + 128 * 7)});
  flip_bit(path, std::ranges::search(bytes, wanted).begin() - bytes.begin());

  fundal_file file = nullptr;
  expect_ok(fundal_file_open(&file, path.c_str()));
  const Interior part(8, {8, 8, 8});
  const Bytes untouched = part.get();
  expect_failure(read_box(file, "q", part, {0, 0, 0}), FUNDAL_ERR_CORRUPTED, {"a.h5", "\"q\"", "(1:128,5:8,8:8)"});
  expect_same(part.get(), untouched);
  const int64_t before = bytes_read_so_far();
  expect_ok(read_box(file, "q", part, {50, 50, 50}));
  if (before < 0) WARN("skipped the count of bytes: this system has no /proc/self/io");
  REQUIRE(bytes_read_so_far() - before < 128 * KiB);
  expect_ok(fundal_file_close(&file, 0));
}

TEST_CASE("No flipped bit and no truncation gives wrong values") {
  const Folder folder;
  const std::string path = folder / "a.h5";
  const Extents shape{9, 7};
  save_counting(path, shape);
  const Interior q(8, shape, kPageable);
  const auto is_noticed = [&] {
    fundal_file file = nullptr;
    fundal_status status = fundal_file_open(&file, path.c_str());
    if (status == 0) status = read_box(file, "q", q, {});
    if (status != 0) expect_failure(status, FUNDAL_ERR_CORRUPTED, {"a.h5"});
    if (status == 0) expect_same(q.get(), counting<double>(shape));
    expect_ok(fundal_file_close(&file, 0));
    return status != 0;
  };

  const auto size = static_cast<int64_t>(fs::file_size(path));
  int noticed = 0;
  for (int64_t byte = 0; byte < size; ++byte) {
    CAPTURE(byte);
    flip_bit(path, byte, static_cast<int>(byte % 8));
    noticed += is_noticed() ? 1 : 0;
    flip_bit(path, byte, static_cast<int>(byte % 8));
  }
  REQUIRE(noticed > 9 * 7 * 8);
  for (const int64_t rest : {size - 1, size / 2, int64_t{10}, int64_t{0}}) {
    fs::resize_file(path, unsigned_size(rest));
    REQUIRE(is_noticed());
  }
}

TEST_CASE("Bad paths and handles are refused") {
  const Folder folder;
  fundal_file file = nullptr;
  const auto create = [&](const std::string& path) { return fundal_file_create(&file, path.c_str()); };
  expect_failure(create(folder / "no/a.h5"), FUNDAL_ERR_BACKEND, {"no/a.h5", "No such file or directory"});
  expect_failure(create(folder.path()), FUNDAL_ERR_INVALID_ARGUMENT, {"not an ordinary file"});
  expect_failure(create(""), FUNDAL_ERR_INVALID_ARGUMENT, {"no file's name"});
  expect_failure(fundal_file_create(&file, nullptr), FUNDAL_ERR_INVALID_ARGUMENT, {"null"});
  expect_failure(fundal_file_open(&file, (folder / "a.h5").c_str()), FUNDAL_ERR_BACKEND, {"a.h5", "No such file"});
  const Interior q(8, {4});
  expect_failure(write_box(file, "q", q, {}), FUNDAL_ERR_INVALID_ARGUMENT, {"not open"});

  expect_ok(create(folder / std::string(255, 'a')));
  expect_failure(create(folder / "b.h5"), FUNDAL_ERR_INVALID_ARGUMENT, {"has not been closed"});
  expect_failure(read_box(file, "q", q, {}), FUNDAL_ERR_INVALID_ARGUMENT, {"open for writing"});
  expect_ok(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
  expect_failure(write_box(file, "q", q, {}), FUNDAL_ERR_INVALID_ARGUMENT, {"has been closed"});
  expect_ok(fundal_file_wait(&file));
  REQUIRE(entries_in(folder.path()) == 1);
}

TEST_CASE("A refused write or read changes nothing") {
  const Folder folder;
  const Stream stream;
  const Interior q(8, {4, 3});
  q.set(counting<double>({4, 3}));
  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, (folder / "a.h5").c_str()));
  expect_ok(write_box(file, "flow/u", q, {}));
  for (const char* name : {"flow/u", "flow", "flow/u/v", "", "a//b", "a/", ".fundal/a", "a\nb"}) {
    expect_failure(write_box(file, name, q, {}), FUNDAL_ERR_INVALID_ARGUMENT, {"a.h5", "dataset"});
  }
  expect_failure(write_box(file, "q", q, {0, 1}), FUNDAL_ERR_INVALID_ARGUMENT, {"\"q\"", "hole"});
  expect_failure(write_box(file, "q", q, {-1}), FUNDAL_ERR_INVALID_ARGUMENT, {"outside"});
  expect_failure(write_box(file, "q", q, {0, 0, 0}), FUNDAL_ERR_SHAPE_MISMATCH, {"3 entries"});
  expect_failure(write_box(file, "q", q, {}, FUNDAL_TYPE_INT32), FUNDAL_ERR_INVALID_ARGUMENT, {"int32"});
  expect_ok(fundal_graph_begin(stream));
  expect_failure(write_box(file, "q", q, {}, FUNDAL_TYPE_REAL64, 0, stream), FUNDAL_ERR_INVALID_ARGUMENT, {"captur"});
  const Graph graph(stream);
  expect_ok(write_box(file, "q", q, {}));
  expect_ok(fundal_file_close(&file, 0));

  expect_ok(fundal_file_open(&file, (folder / "a.h5").c_str()));
  for (const char* name : {"p", "flow", "q/a", "no/q"}) {
    int found = 1;
    expect_ok(fundal_file_has(file, name, &found));
    REQUIRE(found == 0);
    expect_failure(read_box(file, name, q, {}), FUNDAL_ERR_INVALID_ARGUMENT, {"a.h5", name, "no such dataset"});
  }
  expect_failure(read_box(file, "q", q, {}, FUNDAL_TYPE_INT64), FUNDAL_ERR_INVALID_ARGUMENT, {"real64", "int64"});
  expect_failure(read_box(file, "q", q, {1}), FUNDAL_ERR_SHAPE_MISMATCH, {"[4,3]", "(2:5,1:3)"});
  expect_failure(read_box(file, "q", Interior(8, {4, 2}), {0}), FUNDAL_ERR_SHAPE_MISMATCH, {"[4,3]"});
  expect_failure(read_box(file, "q", Interior(8, {3, 4}), {}), FUNDAL_ERR_SHAPE_MISMATCH, {"[4,3]", "[3,4]"});
  expect_same(q.get(), counting<double>({4, 3}));
  expect_ok(fundal_file_close(&file, 0));
  expect_counting(folder / "a.h5", {4, 3});
}

TEST_CASE("A file that lacks a dataset does not replace the checkpoint that has it") {
  const Folder folder;
  const std::string path = folder / "a.h5";
  save_counting(path, {10});
  const Interior q(8, {100000});
  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, path.c_str()));
  expect_ok(write_box(file, "step", Interior(8, {}), {}));

  SECTION("after a refusal") {
    REQUIRE(write_box(file, "q", q, {1}) != 0);
    expect_failure(fundal_file_close(&file, 0), FUNDAL_ERR_INVALID_ARGUMENT, {"a.h5", "\"q\"", "earlier file is kept"});
  }
  SECTION("on a full disk") {
    const FullDisk full(100 * KiB);
    expect_ok(write_box(file, "q", q, {}));
    expect_ok(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
    expect_failure(fundal_file_create(&file, path.c_str()), FUNDAL_ERR_BACKEND, {"a.h5", "\"q\"", "File too large"});
  }
  REQUIRE(file == nullptr);
  REQUIRE(entries_in(folder.path()) == 1);
  expect_counting(path, {10});
}
