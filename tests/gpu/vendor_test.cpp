// The library beside a program that uses CUDA's own graphs, pinning and contexts.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <list>

#include "support/catch.hpp"

using namespace support;

namespace {

constexpr int64_t kSide = 1024;
constexpr int64_t kBytes = 8 * kSide * kSide;

// The driver is not linked, so that the tests start where there is none.
template <class... Arguments>
void driver_call(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  REQUIRE(reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...) == 0);
}

void run_job(int number) {
  const Bytes values = random_bytes(kBytes, static_cast<unsigned>(number));
  const Memory device(kBytes);
  const Stream stream;
  const Event event;
  expect_ok(transpose_square(kSide, device.data(), values.data(), stream));
  expect_ok(transpose_square(kSide, device.data(), device.data(), stream));
  expect_ok(fundal_event_record(event, stream));
  stream.sync();
  expect_same(device.read(), values);
}

}  // namespace

TEST_CASE("CUDA's strictest capture survives our calls, and its graph replays them") {
  cudaStream_t native = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&native, GENERATE(0U, unsigned{cudaStreamNonBlocking})) == cudaSuccess);
  const Bytes values = random_bytes(kBytes, 1);
  const Memory pinned(kBytes, FUNDAL_SPACE_PINNED);
  const Memory a(kBytes);
  const Memory b(kBytes);
  pinned.write(values);
  expect_ok(fundal_finalize());
  cudaGraph_t graph = nullptr;
  {
    const Owned<fundal_stream, fundal_stream_destroy> stream(fundal_stream_wrap, static_cast<void*>(native), 0U);
    const Batch batch;
    const fundal_view dst = dense(b.data(), 1, {kBytes});
    const fundal_view src = dense(a.data(), 1, {kBytes});
    expect_ok(fundal_batch_add(batch, &dst, &src));

    REQUIRE(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal) == cudaSuccess);
    expect_ok(transpose_square(kSide, a.data(), pinned.data(), stream));
    expect_ok(transpose_square(kSide, a.data(), a.data(), stream));
    for (int round = 0; round < 3; ++round) const Memory meanwhile(100 * MiB);
    expect_ok(fundal_pool_trim());
    expect_failure(fundal_sync(), 108, {"captured"});
    expect_failure(fundal_memcpy(a.data(), values.data(), 8, stream), 108, {"captured"});
    expect_ok(fundal_batch_run(batch, stream));
    REQUIRE(cudaStreamEndCapture(native, &graph) == cudaSuccess);
  }
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaGraphInstantiateWithFlags(&ready, graph, 0) == cudaSuccess);
  REQUIRE(cudaGraphDestroy(graph) == cudaSuccess);
  expect_ok(fundal_pool_trim());
  std::list<Memory> bystanders;
  for (int k = 0; k < 16; ++k) bystanders.emplace_back(k < 8 ? kBytes : 512).write(all(k < 8 ? kBytes : 512, 7));
  REQUIRE(cudaGraphLaunch(ready, native) == cudaSuccess);
  REQUIRE(cudaStreamSynchronize(native) == cudaSuccess);
  expect_same(b.read(), values);
  for (const Memory& bystander : bystanders) expect_same(bystander.read(), all(bystander.size(), 7));
  CHECK(cudaGraphExecDestroy(ready) == cudaSuccess);
  CHECK(cudaStreamDestroy(native) == cudaSuccess);
}

TEST_CASE("A range is copied right, whichever of its pages the program has pinned") {
  constexpr int64_t kPage = 4096;
  const int pinned_pages = GENERATE(range(0, 8));
  const int64_t step = GENERATE(1, 2);
  CAPTURE(pinned_pages, step);
  const std::unique_ptr<std::byte, decltype(&std::free)> host(
      static_cast<std::byte*>(std::aligned_alloc(kPage, 3 * kPage)), &std::free);
  const auto for_each_pinned = [&](auto action) {
    for (int page = 0; page < 3; ++page) {
      if ((pinned_pages >> page & 1) != 0) REQUIRE(action(host.get() + page * kPage) == cudaSuccess);
    }
  };
  randomise(host.get(), 3 * kPage, 1);
  const Memory device(3 * kPage / step);
  const fundal_view there = section(dense(host.get(), 4, {3 * kPage / 4}), 0, 0, device.size() / 4, step);
  const fundal_view here = dense(device.data(), 4, {device.size() / 4});
  const Bytes values = gathered(there);
  for_each_pinned([](void* page) { return cudaHostRegister(page, kPage, 0); });
  CHECK(fundal_copy(&here, &there, nullptr) == FUNDAL_SUCCESS);
  std::memset(host.get(), 0, 3 * kPage);
  CHECK(fundal_copy(&there, &here, nullptr) == FUNDAL_SUCCESS);
  for_each_pinned(cudaHostUnregister);
  expect_same(gathered(there), values);
}

TEST_CASE("After fundal_finalize the program may change contexts; with arrays left, it gets a status", "[.contexts]") {
  driver_call("cuInit", 0U);
  void* context = nullptr;
  for (int job = 0; job < 3; ++job) {
    driver_call("cuCtxCreate_v2", &context, 0U, 0);
    run_job(job);
    expect_ok(fundal_finalize());
    driver_call("cuCtxDestroy_v2", context);
  }
  for (int job = 3; job < 5; ++job) {
    run_job(job);
    expect_ok(fundal_finalize());
    REQUIRE(cudaDeviceReset() == cudaSuccess);
  }

  driver_call("cuCtxCreate_v2", &context, 0U, 0);
  void* left = nullptr;
  expect_ok(fundal_alloc(&left, 8, nullptr));
  expect_ok(fundal_finalize());
  driver_call("cuCtxDestroy_v2", context);
  expect_failure(set_bytes(left, 8, 1), 106, {"destroyed or reset the context"});
}
