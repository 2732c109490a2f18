// Copies of host memory when staging is scarce, or the program has pinned parts of it by the vendor's calls.
#include <future>
#include <list>

#include "runtime/runtime.hpp"
#include "support/arenas.hpp"
#include "unit/injected_failures.hpp"

namespace support {

TEST_CASE("At the bound on staging memory, a copy waits for a lane") {
  fundal::Lanes& lanes = fundal::runtime().executor.lanes();
  const Bytes values = random_bytes(1000, 1);
  const Memory device(2000);
  std::list<fundal::Lanes::Lease> taken;
  while (stats().staging_bytes < 256 * MiB) taken.emplace_back(lanes, 0);

  const fundal_view dst = section(dense(device.data(), 1, {2000}), 0, 0, 1000, 2);
  const fundal_view src = dense(values.data(), 1, {1000});
  auto copy = std::async(std::launch::async, [&] { return fundal_copy(&dst, &src, nullptr); });
  CHECK(copy.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout);
  taken.pop_back();
  CHECK(copy.get() == FUNDAL_SUCCESS);
  CHECK(stats().staging_bytes == 256 * MiB);
  expect_same(gathered(moved(dst, device.data(), device.read().data())), values);
  taken.clear();
  expect_ok(fundal_finalize());
}

TEST_CASE("Where nothing can be pinned, copies take the slow way") {
  const Bytes values = random_bytes(8 * 60 * 70, 1);
  const Memory near(2 * std::ssize(values));
  const Memory far(std::ssize(values), FUNDAL_SPACE_DEVICE, nullptr, 2);
  Bytes result(values.size());
  const fundal_view source = permuted(dense(values.data(), 8, {60, 70}), {1, 0});
  const fundal_view gapped = section(dense(near.data(), 8, {140, 60}), 0, 0, 70, 2);
  const fundal_view remote = dense(far.data(), 8, {70, 60});
  const fundal_view back = permuted(dense(result.data(), 8, {60, 70}), {1, 0});
  expect_ok(fundal_finalize());
  fundal::refuse_emulated_allocations(true);
  CHECK(fundal_copy(&gapped, &source, nullptr) == FUNDAL_SUCCESS);
  CHECK(fundal_copy(&remote, &gapped, nullptr) == FUNDAL_SUCCESS);
  CHECK(fundal_copy(&back, &remote, nullptr) == FUNDAL_SUCCESS);
  fundal::refuse_emulated_allocations(false);
  CHECK(stats().staging_bytes == 0);
  expect_same(result, values);
}

TEST_CASE("Where nothing can be pinned, copies between any two places still convert") {
  const auto [from, to] = GENERATE(std::pair(0, 2), std::pair(0, kPageable), std::pair(kPageable, 2));
  const auto memory_at = [](int device, int64_t bytes) {
    return device == kPageable ? Memory(bytes, kPageable) : Memory(bytes, FUNDAL_SPACE_DEVICE, nullptr, device);
  };
  const Memory wide = memory_at(from, 48);
  const Memory narrow = memory_at(to, 24);
  const fundal_view wide_view = dense(wide.data(), 8, {2, 3});
  const fundal_view narrow_view = dense(narrow.data(), 4, {2, 3});
  const fundal_view wide_transposed = permuted(dense(wide.data(), 8, {3, 2}), {1, 0});
  wide.write(bytes_of<double>({1, 2, 3, 4, 5, 6}));
  expect_ok(fundal_finalize());
  fundal::refuse_emulated_allocations(true);
  CHECK(fundal_convert(&narrow_view, FUNDAL_TYPE_REAL32, &wide_view, FUNDAL_TYPE_REAL64, nullptr) == FUNDAL_SUCCESS);
  CHECK(fundal_convert(&wide_transposed, FUNDAL_TYPE_REAL64, &narrow_view, FUNDAL_TYPE_REAL32, nullptr) ==
        FUNDAL_SUCCESS);
  fundal::refuse_emulated_allocations(false);
  CHECK(stats().staging_bytes == 0);
  CHECK(values_of<float>(narrow.read()) == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(values_of<double>(wide.read()) == std::vector<double>{1, 3, 5, 2, 4, 6});
}

TEST_CASE("A range that the program has pinned in parts is not taken for pinned") {
  fundal::Backend& backend = fundal::runtime().backend;
  const std::vector<int64_t> parts =
      GENERATE(std::vector<int64_t>{0, 2}, std::vector<int64_t>{0, 1, 2}, std::vector<int64_t>{2});
  Bytes host = random_bytes(3 * 4096, 1);
  const Memory device(std::ssize(host));
  for (const int64_t part : parts) backend.pin(0, host.data() + part * 4096, 4096);
  CHECK(fundal_memcpy(device.data(), host.data(), host.size(), nullptr) == FUNDAL_SUCCESS);
  for (const int64_t part : parts) backend.unpin(0, host.data() + part * 4096);
  expect_same(device.read(), host);
}

}  // namespace support
