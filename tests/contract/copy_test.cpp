#include "support/catch.hpp"

using namespace support;

namespace {

constexpr int kDevice = FUNDAL_SPACE_DEVICE;
constexpr int kPinned = FUNDAL_SPACE_PINNED;

// Checks a transpose of a matrix of bytes by columns, as a whole second copy would not fit.
void transpose_large(int64_t rows, int64_t columns) {
  const Memory src(rows * columns);
  const Memory dst(rows * columns);
  // Element (i, j) is pattern[2 i + j], which a plain copy would not leave where a transpose does.
  const Bytes pattern = random_bytes(2 * rows + columns, 1);
  const fundal_view whole = dense(src.data(), 1, {rows, columns});
  const fundal_view diagonals{const_cast<std::byte*>(pattern.data()), 1, 2, {rows, columns}, {2, 1}};
  expect_ok(fundal_copy(&whole, &diagonals, nullptr));
  const std::vector swap{1, 0};
  expect_ok(fundal_permute(dst.data(), src.data(), 1, 2, whole.extent, swap.data(), nullptr));
  for (int64_t row = 0; row < rows; ++row) {
    expect_same(read(dst.data() + row * columns, columns),
                Bytes(pattern.begin() + 2 * row, pattern.begin() + 2 * row + columns));
  }
}

}  // namespace

TEST_CASE("Large copies and permutations, between every two kinds of memory") {
  const int from = GENERATE(as<int>(), kPageable, kPinned, kDevice);
  const int to = GENERATE(as<int>(), kPageable, kPinned, kDevice);
  const std::vector<int> perm = GENERATE(std::vector{0, 1, 2}, std::vector{2, 1, 0}, std::vector{0, 2, 1});
  CAPTURE(from, to, perm);
  const Extents shape{131, 67, 139};
  const Bytes values = random_bytes(8 * shape[0] * shape[1] * shape[2], 1);
  const Memory src(std::ssize(values), from);
  const Memory dst(src.size(), to);
  src.write(values);
  expect_ok(fundal_permute(dst.data(), src.data(), 8, 3, shape.data(), perm.data(), nullptr));
  expect_same(dst.read(), gathered(permuted(dense(values.data(), 8, shape), perm)));
}

TEST_CASE("An upload or download larger than the device scratch") {
  const bool upload = GENERATE(true, false);
  CAPTURE(upload);
  const Extents shape{2100, 2101};
  const std::vector swap{1, 0};
  const Bytes values = random_bytes(8 * shape[0] * shape[1], 2);
  const Memory src(std::ssize(values), upload ? kPinned : kDevice);
  const Memory dst(src.size(), upload ? kDevice : kPinned);
  src.write(values);
  const Stream stream;
  expect_ok(fundal_permute(dst.data(), src.data(), 8, 2, shape.data(), swap.data(), stream));
  stream.sync();
  expect_same(dst.read(), gathered(permuted(dense(values.data(), 8, shape), swap)));
}

TEST_CASE("Fills of any element size, at any alignment") {
  const int64_t size = GENERATE(1, 2, 3, 8, 12, 16, 63, 65, 1001, 5000);
  const int space = GENERATE(as<int>(), kPageable, kDevice);
  const int64_t offset = GENERATE(0, 5);
  CAPTURE(size, space, offset);
  const Bytes element = random_bytes(size, 3);
  Bytes expected = all(700'000, 0);
  const Memory block(std::ssize(expected), space);
  block.write(expected);
  const fundal_view view = dense(block.data() + offset, size, {(block.size() - 10) / size});
  expect_ok(fundal_fill(&view, element.data(), nullptr));
  scatter(moved(view, block.data(), expected.data()),
          gathered(section(dense(element.data(), size, {1}), 0, 0, view.extent[0], 0)));
  expect_same(block.read(), expected);
}

TEST_CASE("Periodic ghost cells need no temporary", "[pool]") {
  expect_ok(fundal_pool_trim());
  const Memory block(32 * MiB);
  Bytes expected = random_bytes(block.size(), 4);
  block.write(expected);
  const fundal_stats before = stats();
  const fundal_view whole = dense(block.data(), 8, {64, 256, 256});
  const fundal_view ghosts = section(whole, 0, 0, 3);
  const fundal_view edge = section(whole, 0, 58, 3);
  expect_ok(fundal_copy(&ghosts, &edge, nullptr));
  CHECK(stats().backend_allocs == before.backend_allocs);
  scatter(moved(ghosts, block.data(), expected.data()), gathered(moved(edge, block.data(), expected.data())));
  expect_same(block.read(), expected);
}

TEST_CASE("A refused copy says why and changes nothing") {
  const Memory a(800, kDevice, "alpha");
  const Memory b(800, kDevice, "beta");
  a.write(all(800, 1));
  b.write(all(800, 2));
  const fundal_view square = dense(a.data(), 8, {10, 10});
  const auto copy_from = [&](const fundal_view& src) { return fundal_copy(&square, &src, nullptr); };
  const fundal_view src = dense(b.data(), 8, {10, 10});

  expect_failure(copy_from(dense(b.data(), 8, {20, 5})), 107, {"fundal_copy", "[10,10]", "[20,5]", "alpha", "beta"});
  expect_failure(copy_from(dense(b.data(), 4, {10, 10})), 107, {"8 bytes", "4"});
  expect_failure(copy_from(section(src, 1, 1, 10)), 103, {"source", "80 to 879", "beta"});
  expect_failure(copy_from(section(src, 0, 0, 10, -1)), 103, {"source"});
  expect_failure(copy_from(section(src, 0, 0, -1)), 108, {"negative"});
  expect_failure(copy_from(section(src, 1, 0, 10, INT64_MAX / 100)), 108, {"address space"});
  expect_failure(copy_from(dense(nullptr, 8, {10, 10})), 108, {"null"});
  expect_failure(copy_from({b.data(), 8, 16, {}, {}}), 108, {"rank 16"});
  expect_failure(copy_from({b.data(), 8, 2, {INT64_MAX, 2}, {}}), 101, {"overflows"});
  expect_failure(fundal_copy(&square, nullptr, nullptr), 108, {"src"});
  expect_failure(fundal_memcpy(a.data(), b.data(), 801, nullptr), 103, {"fundal_memcpy", "alpha"});
  expect_failure(fundal_memcpy(a.data(), b.data(), SIZE_MAX, nullptr), 101, {"overflows"});
  expect_failure(fundal_fill(&square, nullptr, nullptr), 108, {"element"});

  const fundal_view folded{a.data(), 8, 2, {10, 10}, {8, 72}};
  expect_failure(fundal_copy(&folded, &src, nullptr), 108, {"overlaps itself", "subscript", "alpha"});
  expect_failure(fundal_fill(&folded, &src, nullptr), 108, {"overlaps itself"});
  for (const std::vector<int>& perm : {std::vector{0, 0}, std::vector{1, 2}, std::vector{-1, 0}}) {
    expect_failure(fundal_permute(a.data(), b.data(), 8, 2, src.extent, perm.data(), nullptr), 108,
                   {"fundal_permute", "perm=[", "beta"});
  }
  expect_failure(fundal_permute(a.data(), b.data(), 8, 2, src.extent, nullptr, nullptr), 108, {"perm"});

  expect_same(a.read(), all(800, 1));
  expect_ok(copy_from(src));
  expect_same(a.read(), all(800, 2));
}

TEST_CASE("Freed memory cannot be copied", "[pool]") {
  const Memory live(64);
  void* stale = nullptr;
  expect_ok(fundal_alloc(&stale, 64, nullptr));
  expect_ok(fundal_free(stale));
  expect_failure(fundal_memcpy(live.data(), stale, 64, nullptr), 103, {"source", "freed"});
}

TEST_CASE("Empty copies do nothing, even with null pointers") {
  const fundal_view nothing = dense(nullptr, 8, {3, 0, INT64_MAX});
  const double value = 0;
  expect_ok(fundal_copy(&nothing, &nothing, nullptr));
  expect_ok(fundal_fill(&nothing, &value, nullptr));
  expect_ok(fundal_memcpy(nullptr, nullptr, 0, nullptr));
}

TEST_CASE("A range that is partly pinned") {
  Bytes host = random_bytes(8 * MiB, 5);
  const Bytes original = host;
  std::byte* const half = host.data() + GENERATE(int64_t{0}, 2 * MiB, 4 * MiB);
  const Memory device(8 * MiB);
  expect_ok(fundal_pin(half, 4 * MiB));
  expect_ok(fundal_pin(half, 4 * MiB));
  expect_failure(fundal_pin(half + MiB, 2 * MiB), 108, {"overlap"});
  expect_failure(fundal_pin(device.data(), 100), 108, {"overlap"});
  expect_failure(fundal_free(half), 103, {"pinned"});

  device.write(host);
  std::ranges::fill(host, std::byte{0});
  expect_ok(fundal_memcpy(host.data(), device.data(), host.size(), nullptr));
  expect_same(host, original);
  const Extents shape{512, 1024};
  const std::vector swap{1, 0};
  expect_ok(fundal_permute(half, device.data(), 8, 2, shape.data(), swap.data(), nullptr));
  expect_same(Bytes(half, half + 4 * MiB), gathered(permuted(dense(original.data(), 8, shape), swap)));

  expect_ok(fundal_unpin(half));
  expect_ok(fundal_unpin(half));
  expect_failure(fundal_unpin(half), 103, {"no pinned range"});
}

TEST_CASE("Transposes beyond 32-bit indices", "[.large]") {
  transpose_large(32768, 32769);
  transpose_large(46341, 46341);
}
