// FUNDAL_CHECK=on. The library refuses stray writes, so these make theirs through pinned memory, as a loop would.
#include <cmath>

#include "support/catch.hpp"

using namespace support;

namespace {

std::byte* labelled(int64_t bytes, const char* label) {
  const fundal_alloc_options options{sizeof options, 0, FUNDAL_SPACE_PINNED, nullptr, label};
  void* block = nullptr;
  must(fundal_alloc(&block, unsigned_size(bytes), &options));
  return static_cast<std::byte*>(block);
}

}  // namespace

TEST_CASE("New memory is NaN", "[.check]") {
  const Bytes fresh = Memory(8).read();
  double as_double = 0;
  float as_float = 0;
  std::memcpy(&as_double, fresh.data(), sizeof as_double);
  std::memcpy(&as_float, fresh.data(), sizeof as_float);
  CHECK(std::isnan(as_double));
  CHECK(std::isnan(as_float));
}

TEST_CASE("A write beside an array is reported with its label, side and offset", "[.check]") {
  std::byte* const block = labelled(100, "rho");
  std::memset(block, 0, 100);
  expect_ok(fundal_check());

  std::memset(block - 8, 0, 4);
  expect_failure(fundal_check(), 110, {"fundal_check", "\"rho\"", "before its start", "-8 to -5"});
  expect_ok(fundal_check());

  block[100] = std::byte{0};
  expect_failure(fundal_free(block), 110, {"fundal_free", "\"rho\"", "after its end", "100 to 100"});
  CHECK(stats().allocs == 0);
}

TEST_CASE("A freed block rests, so that a late write or a stale alias is caught", "[.check]") {
  std::byte* const block = labelled(100, "old");
  expect_ok(fundal_free(block));
  const Memory next(100, FUNDAL_SPACE_PINNED);
  CHECK(next.data() != block);
  expect_failure(fundal_free(block), 103, {"\"old\"", "has been freed"});
  expect_failure(fundal_memcpy(next.data(), block, 100, nullptr), 103, {"\"old\"", "has been freed"});

  block[42] = std::byte{1};
  SECTION("on request") { expect_failure(fundal_check(), 110, {"\"old\"", "after it was freed", "42 to 42"}); }
  SECTION("when its rest is over") {
    fundal_status status = FUNDAL_SUCCESS;
    for (int k = 0; k < 300 && status == FUNDAL_SUCCESS; ++k) status = fundal_free(labelled(8, nullptr));
    expect_failure(status, 110, {"\"old\"", "after it was freed"});
  }
}
