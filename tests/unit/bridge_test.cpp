// The bridge as on a GPU, against a runtime that is loaded privately and late. Each test has a process of its own.
#include "interop/bridge.hpp"

#include "backend/emulated/emulated_backend.hpp"
#include "fake_offload.hpp"
#include "support/catch.hpp"

using namespace fundal;

namespace {

FakeOffload& load(const char* file) {
  void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != nullptr);
  return *reinterpret_cast<decltype(&fake_offload)>(dlsym(library, "fake_offload"))();
}

constexpr Span kSlab{GiB, 2 * GiB};
constexpr Span kHostArray{4 * GiB, 5 * GiB};

Twin twin_on(int device) { return {kHostArray, pointer_to(kSlab.begin), device}; }

}  // namespace

TEST_CASE("A runtime that is loaded late is told of the device, the slabs and the twins", "[.bridge_late]") {
  const auto backend = open_emulated_backend(2);
  Bridge bridge(*backend, {LoopSide::gpu}, true);
  bridge.notice_new_runtimes();
  bridge.select(1);
  bridge.slab_added(1, kSlab);
  bridge.twin_added(twin_on(1));
  CHECK_FALSE(bridge.reaches(1));

  FakeOffload& fake = load(FAKE_OFFLOAD);
  bridge.notice_new_runtimes();
  CHECK(bridge.reaches(1));
  CHECK(fake.openmp_device == 1);
  CHECK(fake.openacc_device == 1);
  CHECK(fake.table[pointer_to(kSlab.begin)] == pointer_to(kSlab.begin));
  CHECK(fake.table[pointer_to(kHostArray.begin)] == pointer_to(kSlab.begin));

  // A second runtime, with OpenACC alone, needs only the twins.
  const FakeOffload& second = load(FAKE_OPENACC);
  bridge.notice_new_runtimes();
  CHECK(second.table.size() == 1);
  bridge.twin_leaving(twin_on(1));
  bridge.slab_leaving(kSlab);
  CHECK(fake.table.empty());
  CHECK(second.table.empty());
}

TEST_CASE("The bridge leaves the program's device and its own mappings alone", "[.bridge_early]") {
  FakeOffload& fake = load(FAKE_OFFLOAD);
  const auto backend = open_emulated_backend(2);
  Bridge bridge(*backend, {LoopSide::gpu}, true);
  bridge.notice_new_runtimes();
  bridge.slab_added(1, kSlab);
  CHECK(fake.table[pointer_to(kSlab.begin)] == pointer_to(kSlab.begin));
  CHECK(fake.openmp_device + fake.openacc_device + backend->current_device() == 0);
  fake.openmp_device = 1;
  CHECK(bridge.default_device() == 1);

  fake.table[pointer_to(kHostArray.begin)] = &fake;
  CHECK_THROWS_AS(bridge.twin_added(twin_on(0)), Error);
  CHECK(fake.table[pointer_to(kHostArray.begin)] == &fake);

  Bridge without_gpu(*backend, {LoopSide::host}, true);
  without_gpu.notice_new_runtimes();
  CHECK(fake.openmp_device == 2);
  CHECK(fake.openacc_type == 2);
}

TEST_CASE("A runtime that numbers the GPUs otherwise is used, with one warning", "[.bridge_renumbered]") {
  FakeOffload& fake = load(FAKE_OFFLOAD);
  const auto backend = open_emulated_backend(3);
  fake.own_memory = backend->allocate({Space::device, 2}, MiB);
  Bridge bridge(*backend, {LoopSide::gpu}, true);
  bridge.notice_new_runtimes();
  bridge.select(0);
  bridge.select(1);
  CHECK(fake.openmp_device == 1);
}

TEST_CASE("Another maker's GPU is left alone, unless the host was asked for", "[.bridge_foreign]") {
  FakeOffload& fake = load(FAKE_OFFLOAD);
  fake.own_memory = &fake;
  fake.openacc_type = 8;  // acc_device_radeon
  const auto backend = open_emulated_backend(2);
  for (const LoopSide side : {LoopSide::gpu, LoopSide::host_for_want_of_gpu}) {
    Bridge bridge(*backend, {side, {"cuda"}}, true);
    bridge.notice_new_runtimes();
    bridge.select(1);
    bridge.slab_added(1, kSlab);
    CHECK(fake.openmp_device + fake.openacc_device == 0);
    CHECK(fake.openacc_type == 8);
    CHECK(fake.table.empty());
  }
  Bridge with_that_maker(*backend, {LoopSide::host_for_want_of_gpu, {"hip"}}, true);
  with_that_maker.notice_new_runtimes();
  CHECK(fake.openacc_type == 2);
}

TEST_CASE("A GPU that shares the host's memory gets no table, and its twins are their host arrays",
          "[.bridge_shared]") {
  FakeOffload& fake = load(FAKE_OFFLOAD);
  fake.shares_host_memory = true;
  const auto backend = open_emulated_backend(2);
  Bridge bridge(*backend, {LoopSide::gpu}, true);
  bridge.notice_new_runtimes();
  bridge.select(1);
  bridge.slab_added(1, kSlab);
  bridge.twin_added(twin_on(1));
  CHECK(fake.openmp_device == 1);
  CHECK(fake.table.empty());
  CHECK(bridge.loops_use_host_arrays(1));
}
