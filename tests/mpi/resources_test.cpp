// What the library takes from MPI and from the device: no more than the work needs.
#include "mpi/ring.hpp"

using namespace support;

namespace {

int collectives = 0;
int duplicates = 0;
int sends_beyond_neighbours = 0;

}  // namespace

// MPI's profiling interface lets a program put its own functions in front of the library's.
int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  ++collectives;
  return PMPI_Allreduce(in, out, count, datatype, op, comm);
}

int MPI_Iallreduce(const void* in, void* out, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Request* request) {
  ++collectives;
  return PMPI_Iallreduce(in, out, count, datatype, op, comm, request);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  ++duplicates;
  return PMPI_Comm_dup(comm, newcomm);
}

TEST_CASE("A repeated halo exchange talks only to its neighbours") {
  const Job job;
  if (std::getenv("FUNDAL_NCCL") != nullptr) {
    WARN("skipped: with NCCL, the hosts vote before each launch");
    return;
  }
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Cells cells;
  cells.expect_working(job, halo);
  collectives = sends_beyond_neighbours = 0;
  before_send = [&](int peer) {
    sends_beyond_neighbours += peer != job.next() && peer != job.previous() ? 1 : 0;
    return MPI_SUCCESS;
  };
  for (int round = 0; round < 10; ++round) cells.expect_working(job, halo);
  before_send = nullptr;
  REQUIRE(collectives == 0);
  REQUIRE(sends_beyond_neighbours == 0);
}

TEST_CASE("Ten thousand exchanges share one communicator", "[.][many]") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const Cells cells;
  std::deque<Collective<fundal_exchange, fundal_exchange_destroy>> exchanges;
  duplicates = 0;
  for (int k = 0; k < 10'000; ++k) {
    const auto& exchange = exchanges.emplace_back(fundal_exchange_create, ring.comm);
    const fundal_view out = section(cells.view, 0, 1, 1);
    const fundal_view in = cells.ghost(0);
    must(fundal_exchange_send(exchange, &out, FUNDAL_TYPE_REAL64, job.next(), k, nullptr, 0));
    must(fundal_exchange_receive(exchange, &in, FUNDAL_TYPE_REAL64, job.previous(), k, nullptr, 0, nullptr,
                                 FUNDAL_OP_REPLACE));
    fill_with(out, k + job.rank);
    must(fundal_exchange_start(exchange, nullptr));
    must(fundal_exchange_finish(exchange, nullptr));
  }
  expect_all(cells.ghost(0), 9'999 + job.previous());
  REQUIRE(duplicates == 1);
}

TEST_CASE("Idle buffers do not grow with the plans, and trimming takes them") {
  const Job job;
  const Memory memory(2 * MiB);
  const int64_t before = stats().bytes;
  std::deque<Exchange> exchanges;
  for (int64_t count = MiB / 8 - 7; count <= MiB / 8; ++count) {
    const Exchange& exchange = exchanges.emplace_back();
    exchange.send(dense(memory.data(), 8, {count}), job.next(), 0);
    exchange.receive(dense(memory.data() + MiB, 8, {count}), job.previous(), 0);
    exchange.run();
  }
  REQUIRE(stats().bytes - before <= 4 * MiB);
  must(fundal_pool_trim());
  REQUIRE(stats().bytes == before);
  fill_with(dense(memory.data(), 8, {MiB / 8}), job.rank);
  exchanges.back().run();
  expect_all(dense(memory.data() + MiB, 8, {MiB / 8}), job.previous());
}

TEST_CASE("Ranks may finish at different points, also where the buffers must grow") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo early(ring.comm);
  const RingHalo late(ring.comm);
  const Cells small;
  const Cells large(4, "large", 5);
  for (const Cells* cells : {&small, &large}) cells->expect_working(job, cells == &small ? early : late);
  must(fundal_pool_trim());
  fill_with(small.view, job.rank);
  const fundal_halo_field field = small.field();
  expect_ok(fundal_halo_start_with(early, &field, 0, nullptr));
  if (job.rank == 0) expect_ok(fundal_halo_finish_with(early, &small.view, FUNDAL_TYPE_REAL64, 0, nullptr));
  large.expect_working(job, late);
  if (job.rank != 0) expect_ok(fundal_halo_finish_with(early, &small.view, FUNDAL_TYPE_REAL64, 0, nullptr));
  small.expect_right_ghosts(job, 0);
}

TEST_CASE("Arrays of hundreds of shapes take turns on one halo") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  for (int k = 0; k < 400; ++k) Cells(1 + (k + job.rank) % 300).expect_working(job, halo);
}
