#include <set>

#include "kernels/cpu/cpu_blocks.hpp"
#include "kernels/cpu/cpu_copy.hpp"
#include "kernels/kernel_list.hpp"
#include "kernels/transpose/tile_layout.hpp"
#include "support/catch.hpp"
#include "support/random_views.hpp"
#include "transfer/plan_cache.hpp"
#include "views/boxes.hpp"
#include "views/overlap.hpp"

using namespace fundal;
using support::Bytes;
using support::dense;
using support::RandomViews;

namespace {

std::multiset<int64_t> bytes_of(const View& view) {
  std::multiset<int64_t> bytes;
  support::for_each_element(view, 0, support::element_count(view), [&](const std::byte* element) {
    for (int64_t k = 0; k < element_size(view); ++k) bytes.insert(address_of(element) + k);
  });
  return bytes;
}

bool is_refused(const StridedCopy& copy) {
  try {
    require_distinct_destination(copy);
    return false;
  } catch (const Error&) {
    return true;
  }
}

StridedCopy permutation(int64_t size, const support::Extents& extents, const std::vector<int>& perm) {
  const View src = support::permuted(dense(pointer_to(GiB), size, extents), perm);
  return simplified(dense_like(src, pointer_to(64 * GiB)), src);
}

}  // namespace

TEST_CASE("Overlap is decided exactly, whatever the strides") {
  RandomViews random(1);
  int overlapping = 0;
  for (int round = 0; round < 5000; ++round) {
    View a = dense(pointer_to(4096 + random.below(40)), 1 + random.below(4),
                   {1 + random.below(4), 1 + random.below(4), 1 + random.below(3)});
    View b = dense_like(a, pointer_to(4096 + random.below(40)));
    for (View* view : {&a, &b}) {
      for (int k = 0; k < 3; ++k) view->stride[k] = random.below(81) - 40;
    }
    const std::multiset<int64_t> in_a = bytes_of(a);
    const bool shared = std::ranges::any_of(bytes_of(b), [&](int64_t byte) { return in_a.contains(byte); });
    const StridedCopy copy = simplified(a, b);
    REQUIRE(overlap(copy, Side::dst, copy, Side::src) == (shared ? Overlap::yes : Overlap::no));
    REQUIRE(is_refused(copy) == (std::ranges::adjacent_find(in_a) != in_a.end()));
    overlapping += shared ? 1 : 0;
  }
  CHECK(overlapping > 500);
  CHECK(overlapping < 4500);
}

TEST_CASE("Simplifying drops unit axes and fuses the rest") {
  CHECK(permutation(8, {4, 1, 5}, {0, 2, 1}).is_flat());
  const StridedCopy copy = permutation(8, {3, 4, 5, 6, 7}, {0, 3, 4, 1, 2});
  CHECK(copy.run == 24);
  REQUIRE(copy.axes.size() == 2);
  CHECK(copy.axes[0] == Axis{42, 24, 480});
  CHECK(copy.axes[1] == Axis{20, 1008, 24});
}

TEST_CASE("Boxes, and both kinds of CPU loop, copy what a plain loop does") {
  RandomViews random(2);
  Workers workers(3);
  const Bytes source = support::random_bytes(8 * MiB, 1);
  for (int round = 0; round < support::from_environment("TEST_ROUNDS", 3000) / 10; ++round) {
    CAPTURE(round);
    const int64_t size = random.element_size();
    const support::Extents shape = random.shape(2 * MiB / size);
    const View src = random.view(const_cast<std::byte*>(source.data()), 8 * MiB, size, shape, true);
    Bytes actual(source.size());
    const View dst = random.view(actual.data(), 8 * MiB, size, shape, false);
    if (is_empty(dst)) continue;
    Bytes expected(actual.size());
    support::scatter(support::moved(dst, actual.data(), expected.data()), support::gathered(src));

    if (round % 3 == 0) {
      const int64_t most = 256 + random.below(100'000);
      const Boxes boxes(simplified(dst, src), round % 2 == 0 ? Side::dst : Side::src, most);
      int64_t total = 0;
      for (int64_t index = 0; index < boxes.count(); ++index) {
        REQUIRE(boxes[index].bytes() <= most);
        total += boxes[index].bytes();
        copy_run_by_run(boxes[index], Stores::streaming);
      }
      CHECK(total == byte_count(dst));
    } else {
      copy_on_cpu(simplified(dst, src), workers, round % 3 == 1 ? portable_vectors() : fastest_vectors());
    }
    support::expect_same(actual, expected);
  }
}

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

TEST_CASE("The cache keeps the latest plans, and makes the others again") {
  PlanCache cache;
  const auto plan_for = [&](int64_t extent) {
    const StridedCopy copy = permutation(int64_t{1} << extent % 5, {extent, 7, 333}, {2, 1, 0});
    const auto plan = std::get<TilePlan>(cache.plan(copy, Side::dst, 32));
    REQUIRE(plan.src_end == copy.bytes());
    REQUIRE(plan.buffer_bytes <= 48 * KiB);
  };
  for (int64_t extent = 100; extent < 1000; ++extent) plan_for(extent);
  for (int64_t extent = 1000 - int64_t{PlanCache::kCapacity}; extent < 1000; ++extent) plan_for(extent);
  CHECK(cache.plans_made() == 900);
  plan_for(100);
  CHECK(cache.plans_made() == 901);
}

TEST_CASE("Short odd rows take their margin from the next row, and no more of it than they need") {
  const int64_t size = GENERATE(1, 2);
  const int64_t extent = GENERATE(73, 110, 221);
  const int64_t offset = GENERATE(0, 6);
  CAPTURE(size, extent, offset);
  const support::Extents extents{260, 37, extent};
  const Bytes source = support::random_bytes(size * 260 * 37 * extent + offset, 1);
  const View src = support::permuted(dense(source.data() + offset, size, extents), {2, 1, 0});
  Bytes actual(source.size() + 64);
  Bytes expected(actual.size());
  const View dst = dense_like(src, actual.data() + 32 + offset);
  support::scatter(support::moved(dst, actual.data(), expected.data()), support::gathered(src));

  const StridedCopy copy = simplified(dst, src);
  const TileProblem problem(copy);
  const TileRules rules = gpu_tile_rules(copy, 32);
  PerAxis<int64_t> tile(3, 1);
  tile[0] = extent;
  tile[2] = 64 / size;
  const TilePlan plan = lay_out_tiles(problem, rules, shape_tile(problem, rules, tile, true).value());
  CHECK(plan.src.rows > extent);
  CHECK(plan.src.rows < extent + rules.sector / size);
  Workers workers(1);
  run_on_cpu({TileKernel{plan, copy.dst, copy.src}}, workers);
  support::expect_same(actual, expected);
}
