// Migrations against a plain loop over all the ranks' items, which every rank makes from the same seed.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include "job.hpp"

using namespace support;

namespace {

struct Migration : Collective<fundal_migration, fundal_migration_destroy> {
  Migration() : Collective(fundal_migration_create, MPI_COMM_WORLD) {}

  fundal_status try_plan(const std::vector<int>& to, int64_t& count) const {
    const fundal_view view = dense(to.data(), 4, {std::ssize(to)});
    return fundal_migration_plan(*this, &count, &view, nullptr);
  }
};

// For each rank, where each of its items goes.
using Destinations = std::vector<std::vector<int64_t>>;

Destinations random_destinations(RandomViews& random, int ranks) {
  const int64_t sink = random.one_in(5) ? random.below(ranks) : -1;
  Destinations all_ranks(unsigned_size(ranks));
  for (int rank = 0; rank < ranks; ++rank) {
    const int64_t moving_in_100 = random.one_in(2) ? random.below(5) : random.below(120);
    const int64_t dropped_in_100 = random.one_in(2) ? 0 : random.below(random.one_in(4) ? 120 : 10);
    std::vector<int64_t>& to = all_ranks[unsigned_size(rank)];
    to.resize(unsigned_size(random.one_in(5) ? 0 : random.below(int64_t{2} << random.below(14))));
    for (int64_t& next : to) {
      next = sink >= 0 ? sink : random.below(100) < moving_in_100 ? random.below(ranks) : rank;
      if (random.below(100) < dropped_in_100) next = -1 - random.below(3);
    }
    if (random.one_in(6)) std::ranges::sort(to);
  }
  return all_ranks;
}

struct Origin {
  int rank;
  int64_t item;
};

std::vector<Origin> origins_of(const Destinations& destinations, int own_rank) {
  std::vector<Origin> origins;
  const auto take_from = [&](int rank) {
    const std::vector<int64_t>& to = destinations[unsigned_size(rank)];
    for (int64_t item = 0; item < std::ssize(to); ++item) {
      if (to[unsigned_size(item)] == own_rank) origins.push_back({rank, item});
    }
  };
  take_from(own_rank);
  for (int rank = 0; rank < std::ssize(destinations); ++rank) {
    if (rank != own_rank) take_from(rank);
  }
  return origins;
}

int64_t planned(const Migration& migration, RandomViews& own, const std::vector<int64_t>& to, fundal_stream stream) {
  const bool is_wide = own.one_in(3);
  const Bytes values = is_wide ? bytes_of(to) : bytes_of(std::vector<int>(to.begin(), to.end()));
  const Memory list(std::ssize(values), random_space(own));
  list.write(values);
  const fundal_view view = dense(list.data(), is_wide ? 8 : 4, {std::ssize(to)});
  int64_t count = -1;
  expect_ok(fundal_migration_plan(migration, &count, &view, stream));
  return count;
}

// Moves one array of random items. `common` is alike on all ranks, and `own` is not.
void check_run(const Job& job, const Migration& migration, const Destinations& destinations, RandomViews& common,
               RandomViews& own, fundal_stream stream) {
  const int64_t size = common.one_in(3) ? 1 + common.below(12) : int64_t{4} << common.below(5);
  Extents shape(unsigned_size(1 + common.below(3)));
  for (int64_t& extent : shape) extent = 1 + common.below(3);
  const auto axis = static_cast<int>(common.below(std::ssize(shape)));
  const auto values_seed = static_cast<std::uint64_t>(common.below(1'000'000));
  const auto array_of = [&](const void* data, int64_t items) {
    shape[unsigned_size(axis)] = items;
    return dense(data, size, shape);
  };
  const int64_t item_bytes = size * element_count(array_of(nullptr, 1));
  std::vector<Bytes> values;
  for (const std::vector<int64_t>& to : destinations) {
    values.push_back(random_bytes(item_bytes * std::ssize(to), values_seed + values.size()));
  }
  const auto values_on = [&](int rank) {
    return array_of(values[unsigned_size(rank)].data(), std::ssize(destinations[unsigned_size(rank)]));
  };

  // The destination is another array, the beginning of the same one, or a later or reversed part of it.
  const std::vector<Origin> origins = origins_of(destinations, job.rank);
  const int64_t count = std::ssize(origins);
  const int64_t old_count = std::ssize(destinations[unsigned_size(job.rank)]);
  const int64_t room = std::max(count, old_count) + 2;
  const int64_t layout = own.below(5);
  CAPTURE(size, axis, item_bytes, count, old_count, layout);
  const Memory block(item_bytes * room, random_space(own));
  const Memory other(item_bytes * room, random_space(own));
  const fundal_view src = section(array_of(block.data(), room), axis, 0, old_count);
  const fundal_view whole = array_of(layout == 0 ? other.data() : block.data(), room);
  const fundal_view dst =
      layout == 4 ? section(whole, axis, count, count, -1) : section(whole, axis, layout / 3, count);
  const fundal_view initial = values_on(job.rank);
  expect_ok(fundal_copy(&src, &initial, nullptr));
  expect_ok(fundal_migration_run(migration, &dst, &src, axis, stream));

  Bytes expected(unsigned_size(item_bytes * count));
  for (int64_t k = 0; k < count; ++k) {
    const Origin origin = origins[unsigned_size(k)];
    scatter(section(array_of(expected.data(), count), axis, k, 1),
            gathered(section(values_on(origin.rank), axis, origin.item, 1)));
  }
  Bytes found(expected.size());
  const fundal_view result = array_of(found.data(), count);
  expect_ok(fundal_copy(&result, &dst, nullptr));
  expect_same(found, expected);
}

// While it lasts, the process can map only a little more memory. That is what host and emulated devices are made of.
class Shortage {
 public:
  Shortage() {
    getrlimit(RLIMIT_AS, &before_);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit tight{pages * static_cast<rlim_t>(getpagesize()) + 4 * MiB, before_.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
  }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE("Seeded migrations match a plain loop", "[migration]") {
  const Job job;
  RandomViews common(seed());
  RandomViews own(seed() + 1 + static_cast<unsigned>(job.rank));
  const Stream stream;
  const Migration migration;
  for (int round = 0; round < from_environment("TEST_PATTERNS", 40); ++round) {
    CAPTURE(seed(), round, job.rank);
    const Destinations destinations = random_destinations(common, job.size);
    const fundal_stream on = own.one_in(3) ? fundal_stream{stream} : nullptr;
    REQUIRE(planned(migration, own, destinations[unsigned_size(job.rank)], on) ==
            std::ssize(origins_of(destinations, job.rank)));
    for (int array = 0; array < 2; ++array) check_run(job, migration, destinations, common, own, on);
  }
}

TEST_CASE("A migration that one rank gets wrong fails on all, and can then be made", "[migration]") {
  const Job job;
  const Migration migration;
  const Memory array(16, FUNDAL_SPACE_DEVICE, "drops");
  const std::vector<int> before{job.rank, 100, 200 + job.rank, 300};
  array.write(bytes_of(before));
  const fundal_view src = dense(array.data(), 4, {4});
  const fundal_view dst = section(src, 0, 0, 3);
  const auto run = [&](const fundal_view& last_dst, const fundal_view& last_src, int last_axis = 0) {
    return job.is_last() ? fundal_migration_run(migration, &last_dst, &last_src, last_axis, nullptr)
                         : fundal_migration_run(migration, &dst, &src, 0, nullptr);
  };
  expect_failure(run(dst, src), 108, {"plan"});

  int64_t count = 0;
  expect_ok(migration.try_plan({-1, job.rank, job.next(), job.rank}, count));
  REQUIRE(count == 3);
  expect_failure(migration.try_plan({0, -5, job.is_last() ? job.size : 0, job.is_last() ? job.size + 1 : 0}, count),
                 108, {"item 3 ", "to rank " + std::to_string(job.size) + ","});
  expect_failure(run(src, src), 107, {"destination", "[4]", "[3]", "drops"});
  expect_failure(run(dst, dst), 107, {"source", "3 items", "plan has 4"});
  expect_failure(run(dst, src, 1), 108, {"dim=2"});
  if (job.size > 1)
    expect_failure(run(dense(array.data(), 2, {3}), dense(array.data(), 2, {4})), 107, {"of 2 bytes", "of 4 bytes"});
  REQUIRE(values_of<int>(array.read()) == before);

  expect_ok(run(dst, src));
  REQUIRE(values_of<int>(read(array.data(), 12)) ==
          (job.size == 1 ? std::vector{100, 200, 300} : std::vector{100, 300, 200 + job.previous()}));
}

TEST_CASE("No item is lost when one rank runs out of memory after it has sent its own", "[.][shortage]") {
  const Job job;
  constexpr int64_t kItem = 16 * MiB;
  const Memory array(4 * kItem);
  const Bytes before = random_bytes(array.size(), static_cast<std::uint64_t>(job.rank));
  array.write(before);
  const fundal_view src = dense(array.data(), kItem, {4});
  const std::vector<int> to{job.next(), job.rank, job.rank, job.rank};
  int64_t count = 0;
  {
    const Migration migration;
    expect_ok(migration.try_plan(to, count));
    const Memory other(array.size());
    const fundal_view elsewhere = dense(other.data(), kItem, {4});
    expect_ok(fundal_migration_run(migration, &elsewhere, &src, 0, nullptr));  // which leaves buffers for the next

    // A reversed destination needs a temporary for those that stay.
    const fundal_view dst = job.is_last() ? section(src, 0, 3, 4, -1) : src;
    std::optional<Shortage> shortage;
    if (job.is_last()) shortage.emplace();
    const fundal_status status = fundal_migration_run(migration, &dst, &src, 0, nullptr);
    shortage.reset();
    expect_failure(status, FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, {"on rank " + std::to_string(job.size - 1)});
    expect_same(array.read(), before);
  }
  const Migration migration;
  expect_ok(migration.try_plan(to, count));
  expect_ok(fundal_migration_run(migration, &src, &src, 0, nullptr));
  expect_same(read(array.data(), 3 * kItem), Bytes(before.begin() + kItem, before.end()));
  expect_same(read(array.data() + 3 * kItem, kItem), random_bytes(kItem, static_cast<std::uint64_t>(job.previous())));
}
