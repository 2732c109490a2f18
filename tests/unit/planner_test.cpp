// The choice of a route and a kernel, and the cache of plans.
#include "support/catch.hpp"
#include "transfer/plan_cache.hpp"
#include "unit/permutation.hpp"

using namespace fundal;

TEST_CASE("The planner's routes") {
  const Endpoint device{{Space::device, 0}};
  const Endpoint other_device{{Space::device, 1}};
  const Endpoint pinned{{Space::pinned, 0}};
  const Endpoint pageable{};
  const Circumstances usual{.has_own_memory = true, .on_stream = false, .peer_access = false, .threads = 8};
  const StridedCopy small = permutation(8, {8}, {0});
  const StridedCopy large = permutation(8, {8 * MiB}, {0});
  const StridedCopy transpose = permutation(8, {8, 8}, {1, 0});

  CHECK(choose_route(transpose, {device, pinned}, usual) == Route::engine);
  CHECK(choose_route(transpose, {pageable, device}, usual) == Route::staged);
  CHECK(choose_route(small, {device, pageable}, usual) == Route::vendor_staged);
  CHECK(choose_route(small, {device, {{}, true}}, usual) == Route::staged);
  CHECK(choose_route(large, {device, pageable}, usual) == Route::staged);
  CHECK(choose_route(large, {device, pageable}, {true, false, false, 1}) == Route::staged);
  CHECK(choose_route(large, {pageable, device}, {true, false, false, 1}) == Route::vendor_staged);
  CHECK(choose_route(large, {device, other_device}, usual) == Route::staged);
  CHECK(choose_route(large, {device, other_device}, {true, false, true, 8}) == Route::engine);
  CHECK(choose_route(large, {pinned, pageable}, usual) == Route::cpu);
}

TEST_CASE("Transposes get the tile kernel, and long shared runs do not") {
  CHECK(std::holds_alternative<RunPlan>(plan_kernel(permutation(8, {448, 448, 448}, {0, 2, 1}), Side::dst, 32)));
  const KernelPlan odd = plan_kernel(permutation(4, {11587, 11593}, {1, 0}), Side::dst, 32);
  CHECK(std::get<TilePlan>(odd).row_alignment == 32);
}

TEST_CASE("An array that fits the GPU's cache gets tiles that keep every multiprocessor equally busy") {
  const auto tiles = [](int64_t size, const support::Extents& extents, const std::vector<int>& perm) {
    return std::get<TilePlan>(plan_kernel(permutation(size, extents, perm), Side::dst, 32)).tiles;
  };
  CHECK(tiles(1, {841, 1507}, {1, 0}) > 132);
  const int cube = tiles(8, {96, 96, 96}, {1, 2, 0});
  CHECK((cube <= 4 * 132 || cube > 6 * 132));
}

TEST_CASE("The cache keeps the latest plans, and makes the others again") {
  PlanCache cache;
  const auto plan_for = [&](int64_t extent) {
    const StridedCopy copy = permutation(int64_t{1} << extent % 5, {extent, 7, 333}, {2, 1, 0});
    const auto plan = std::get<TilePlan>(cache.plan(copy, Side::dst, 32));
    REQUIRE(plan.edge_chunks[1] == copy.bytes() / kChunkBytes * kChunkBytes);
    REQUIRE(plan.buffer_bytes <= 48 * KiB);
  };
  for (int64_t extent = 100; extent < 1000; ++extent) plan_for(extent);
  for (int64_t extent = 1000 - int64_t{PlanCache::kCapacity}; extent < 1000; ++extent) plan_for(extent);
  CHECK(cache.plans_made() == 900);
  plan_for(100);
  CHECK(cache.plans_made() == 901);
}
