// Mistakes that no call can refuse. CTest looks for their warnings in the log.
#include <thread>

#include "mpi/ring.hpp"

using namespace support;

TEST_CASE("A long wait for a rank is reported, and then ends well", "[.][stall]") {
  const Job job;
  const Cells cells;
  const auto let_last_rank_dawdle = [&] {
    MPI_Barrier(MPI_COMM_WORLD);
    if (job.is_last()) std::this_thread::sleep_for(std::chrono::seconds(2));
  };
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  cells.expect_working(job, halo);
  let_last_rank_dawdle();
  cells.expect_working(job, halo);

  for (int call = 0; call < 2; ++call) {
    let_last_rank_dawdle();
    double highest = 0;
    expect_ok(
        fundal_global_reduce(&highest, FUNDAL_REDUCE_MAX, &cells.view, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, nullptr));
    REQUIRE(highest == 70 + job.size - 1);
  }
}

TEST_CASE("A start that has no finish is reported at the end", "[.][unfinished]") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const Cells cells;
  const int width = 1;
  fundal_halo halo = nullptr;
  expect_ok(fundal_halo_create(&halo, ring.comm, 1, &width, 0));
  const fundal_halo_field field = cells.field();
  expect_ok(fundal_halo_start_with(halo, &field, 0, nullptr));
}
