// Makes each call to the emulated back end fail in turn.
#include <functional>

#include "backend/emulated/emulated_backend.hpp"
#include "support/catch.hpp"
#include "unit/injected_failures.hpp"

namespace support {
namespace {

// A typical job, as steps that can each be tried again.
class Workload {
 public:
  Workload() {
    steps = {
        [&] { return fundal_stream_create(&stream_, FUNDAL_STREAM_NON_BLOCKING, 0); },
        [&] { return fundal_event_create(&event_, 0); },
        [&] { return fundal_alloc(&a_, kBytes, nullptr); },
        [&] { return allocate(&b_, FUNDAL_SPACE_DEVICE, 0); },
        [&] { return allocate(&pinned_, FUNDAL_SPACE_PINNED, 0); },
        [&] { return allocate(&far_, FUNDAL_SPACE_DEVICE, 2); },
        [&] { return fundal_pin(result_.data(), kBytes); },
        [&] { return set_bytes(b_, kBytes, 0, stream_); },
        [&] { return transpose_square(kSide, a_, values_.data(), nullptr); },
        [&] { return transpose_square(kSide, b_, a_, stream_); },
        [&] { return fundal_memcpy(pinned_, b_, kBytes, stream_); },
        [&] { return fundal_event_record(event_, stream_); },
        [&] { return fundal_event_sync(event_); },
        [&] { return transpose_square(kSide, a_, pinned_, nullptr); },
        [&] { return transpose_square(kSide, far_, a_, nullptr); },
        [&] { return fundal_memcpy(b_, far_, kBytes, nullptr); },
        [&] { return fundal_batch_create(&batch_); },
        [&] { return add_to_batch(); },
        [&] { return fundal_batch_run(batch_, nullptr); },
        [&] { return fundal_heap_create(&heap_, 4096, nullptr); },
        [&] { return fundal_mirror_create(&mirror_, &stream_, sizeof(void*), nullptr); },
        [&] { return fundal_mirror_to_device(mirror_); },
        [&] { return fundal_unpin(result_.data()); },
        [&] { return fundal_mirror_destroy(mirror_); },
        [&] { return fundal_heap_destroy(heap_); },
        [&] { return fundal_batch_destroy(batch_); },
        [&] { return fundal_free_on(b_, stream_); },
        [&] { return fundal_free(a_); },
        [&] { return fundal_free(pinned_); },
        [&] { return fundal_free(far_); },
        [&] { return fundal_sync(); },
        [&] { return fundal_finalize(); },
    };
  }

  void check_and_finish() {
    expect_same(result_, values_);
    expect_ok(fundal_stream_destroy(stream_));
    expect_ok(fundal_event_destroy(event_));
  }

  std::vector<std::function<fundal_status()>> steps;

 private:
  static constexpr int64_t kSide = 300;
  static constexpr int64_t kBytes = 8 * kSide * kSide;

  fundal_status allocate(void** block, int space, int device) const {
    const fundal_alloc_options options{sizeof options, device, space, stream_, "workload"};
    return fundal_alloc(block, kBytes, &options);
  }

  fundal_status add_to_batch() {
    const fundal_view dst = dense(result_.data(), 1, {kBytes});
    const fundal_view src = dense(b_, 1, {kBytes});
    return fundal_batch_add(batch_, &dst, &src);
  }

  Bytes values_ = random_bytes(kBytes, 1);
  Bytes result_ = all(kBytes, 0);
  fundal_stream stream_ = nullptr;
  fundal_event event_ = nullptr;
  fundal_batch batch_ = nullptr;
  fundal_heap heap_ = nullptr;
  fundal_mirror mirror_ = nullptr;
  void* a_ = nullptr;
  void* b_ = nullptr;
  void* pinned_ = nullptr;
  void* far_ = nullptr;
};

int64_t free_memory(int device) {
  fundal_device_info info = FUNDAL_DEVICE_INFO_INIT;
  must(fundal_get_device_info(device, &info));
  return info.memory_free;
}

}  // namespace

TEST_CASE("Whichever back-end call fails, there is a status, nothing is lost, and the call works when repeated") {
  const Bytes precious = random_bytes(1000, 2);
  const Memory bystander(1000);
  bystander.write(precious);
  const int64_t free_before = free_memory(0);

  int64_t nth = 1;
  for (bool struck = true; struck; ++nth) {
    CAPTURE(nth);
    Workload workload;
    int64_t to_go = nth;
    for (const auto& step : workload.steps) {
      CAPTURE(&step - workload.steps.data());
      fundal::fail_emulated_call(to_go);
      const fundal_status status = step();
      const int64_t left = fundal::fail_emulated_call(0);
      if (to_go > 0 && left == 0) {
        REQUIRE((status == FUNDAL_ERR_BACKEND || status == FUNDAL_ERR_MEMCPY_FAILED));
        expect_text(fundal_last_error(), {"injected"});
        expect_ok(step());
      } else {
        expect_ok(status);
      }
      to_go = left;
    }
    struck = to_go == 0;
    workload.check_and_finish();
    expect_same(bystander.read(), precious);
    REQUIRE(stats().allocs == 1);
    REQUIRE(stats().reserved_bytes == 32 * MiB);
    REQUIRE(stats().staging_bytes == 0);
    REQUIRE(free_memory(0) == free_before);
    REQUIRE(free_memory(2) == fundal::kEmulatedDeviceBytes);
  }
  CHECK(nth > 60);
}

TEST_CASE("A failure on a copy thread reaches the caller, and the copy works when repeated", "[.workers]") {
  const bool upload = GENERATE(true, false);
  const Bytes values = random_bytes(32 * MiB, 1);
  const Memory src(std::ssize(values), upload ? kPageable : FUNDAL_SPACE_DEVICE);
  const Memory dst(src.size(), upload ? FUNDAL_SPACE_DEVICE : kPageable);
  src.write(values);
  const auto copy = [&] { return fundal_memcpy(dst.data(), src.data(), values.size(), nullptr); };
  // Workers may come late or never, so some orders are not carried out.
  int struck = 0;
  for (int64_t round = 0; struck < 12 && round < 2000; ++round) {
    expect_ok(fundal_finalize());
    expect_ok(set_bytes(dst.data(), dst.size(), 0));
    fundal::fail_emulated_call(1 + round % 12, true);
    const fundal_status status = copy();
    if (fundal::fail_emulated_call(0) == 0) {
      ++struck;
      expect_failure(status, FUNDAL_ERR_MEMCPY_FAILED, {"injected"});
      expect_ok(copy());
    }
    expect_same(dst.read(), values);
  }
  CHECK(struck == 12);
}

TEST_CASE("Freeing needs no memory from the back end") {
  std::vector<void*> blocks(100);
  for (void*& block : blocks) expect_ok(fundal_alloc(&block, MiB, nullptr));
  fundal::refuse_emulated_allocations(true);
  void* more = nullptr;
  CHECK(fundal_alloc(&more, GiB, nullptr) == FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED);
  for (void* block : blocks) CHECK(fundal_free(block) == FUNDAL_SUCCESS);
  CHECK(fundal_pool_trim() == FUNDAL_SUCCESS);
  fundal::refuse_emulated_allocations(false);
  CHECK(stats().reserved_bytes == 0);
}

}  // namespace support
