// The CPU's loops and the tile kernel, called directly.
#include "kernels/cpu/cpu_blocks.hpp"
#include "kernels/cpu/cpu_copy.hpp"
#include "kernels/kernel_list.hpp"
#include "kernels/transpose/tile_layout.hpp"
#include "support/catch.hpp"
#include "support/random_views.hpp"
#include "views/boxes.hpp"

using namespace fundal;
using support::Bytes;
using support::dense;
using support::RandomViews;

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
