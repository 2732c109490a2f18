// Calls that do not wait: their results are ready in the stream's order, whenever the ranks get there.
#include <thread>

#include "mpi/ring.hpp"

using namespace support;

namespace {

bool is_backend(const std::string& name) {
  const char* const chosen = std::getenv("FUNDAL_BACKEND");
  return chosen != nullptr && chosen == name;
}

fundal_view scalar(const Memory& memory, int64_t number = 0) { return dense(memory.data() + 8 * number, 8, {}); }

fundal_status global_maximum(const fundal_view& dst, const fundal_view& src, MPI_Comm comm, fundal_stream stream) {
  const fundal_global_reduction maximum{
      dst, FUNDAL_TYPE_REAL64, src, FUNDAL_TYPE_REAL64, FUNDAL_OP_MAX, 0, nullptr, nullptr, 0, nullptr};
  return fundal_global_reduce_into(&maximum, comm, FUNDAL_NO_WAIT, stream);
}

}  // namespace

TEST_CASE("Queued steps give right ghosts, with ranks delayed at random") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Stream stream;
  const int64_t steps = 20 * int64_t{from_environment("TEST_PATTERNS", 60)};
  const std::array<Cells, 2> arrays{Cells(4, "even", 50), Cells(9, "odd", 50)};
  const Memory history(8 * 3 * steps);
  RandomViews random(seed() + static_cast<unsigned>(job.rank));

  Reals expected;
  for (int64_t step = 0; step < steps; ++step) {
    const Cells& cells = arrays[unsigned_size(step % 2)];
    const fundal_halo_field field = cells.field();
    const auto base = static_cast<double>(10 * step);
    if (random.one_in(50)) std::this_thread::sleep_for(std::chrono::microseconds(random.below(3000)));
    fill_with(cells.interior(), base + job.rank, stream);
    if (step % 3 == 0) {
      must(fundal_halo_start_with(halo, &field, FUNDAL_NO_WAIT, stream));
      fill_with(cells.interior(), -1, stream);
      must(fundal_halo_finish_with(halo, &field.array, field.type, FUNDAL_NO_WAIT, stream));
    } else {
      must(fundal_halo_exchange_with(halo, &field, FUNDAL_NO_WAIT, stream));
    }
    for (const int side : {0, 1}) {
      const fundal_view ghost = cells.ghost(side);
      const fundal_view result = scalar(history, 3 * step + side);
      must(fundal_reduce_into(&result, field.type, &ghost, field.type, FUNDAL_OP_SUM, 0, nullptr, nullptr, stream));
    }
    const bool is_global = step % 16 == 0;
    is_global ? must(global_maximum(scalar(history, 3 * step + 2), cells.view, ring.comm, stream))
              : fill_with(scalar(history, 3 * step + 2), 0, stream);
    expected.insert(expected.end(),
                    {50 * (base + job.previous()), 50 * (base + job.next()), is_global ? base + job.size - 1 : 0});
  }
  must(fundal_stream_sync(stream));
  expect_same(history.read(), bytes_of(expected));
}

TEST_CASE("A finish on another stream follows its start") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Stream starting;
  const Stream finishing;
  const Cells cells;
  const fundal_halo_field field = cells.field();
  for (const int base : {10, 20, 30}) {
    fill_with(cells.interior(), base + job.rank, starting);
    expect_ok(fundal_halo_start_with(halo, &field, FUNDAL_NO_WAIT, starting));
    expect_ok(fundal_halo_finish_with(halo, &field.array, field.type, FUNDAL_NO_WAIT, finishing));
    finishing.sync();
    cells.expect_right_ghosts(job, base);
  }
}

TEST_CASE("On emulated, ghosts that are read before their stream is waited for are stale") {
  const Job job;
  if (!is_backend("emulated")) {
    WARN("skipped: only the emulated back end is sure to be late");
    return;
  }
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Stream stream;
  const Cells cells;
  const fundal_halo_field field = cells.field();
  for (int round = 0; round < 3; ++round) {
    INFO("round " << round);
    fill_with(cells.view, -1);
    fill_with(cells.interior(), job.rank);
    expect_ok(fundal_halo_exchange_with(halo, &field, FUNDAL_NO_WAIT, stream));
    expect_all(cells.ghost(0), -1);
    must(fundal_stream_sync(stream));
    cells.expect_right_ghosts(job, 0);
  }
}

TEST_CASE("A step is captured on one rank or with NCCL, and elsewhere leaves its capture intact") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Stream stream;
  const Cells cells;
  const Memory maximum(8);
  const fundal_halo_field field = cells.field();
  const bool can_capture = job.size == 1 || (std::getenv("FUNDAL_NCCL") != nullptr && is_backend("cuda"));

  expect_ok(fundal_graph_begin(stream));
  fill_with(cells.ghost(0), -1, stream);
  expect_failure(fundal_halo_exchange_with(halo, &field, 0, stream), 108, {"wait=.false."});
  const fundal_status exchanged = fundal_halo_exchange_with(halo, &field, FUNDAL_NO_WAIT, stream);
  can_capture ? expect_ok(exchanged) : expect_failure(exchanged, 108, {"NCCL"});
  const fundal_status reduced = global_maximum(scalar(maximum), cells.interior(), ring.comm, stream);
  can_capture ? expect_ok(reduced) : expect_failure(reduced, 108, {"NCCL"});
  const Graph graph(stream);

  for (const int base : {10, 20, 30}) {
    fill_with(cells.view, base + job.rank);
    expect_ok(fundal_graph_run(graph, nullptr));
    if (!can_capture) {
      expect_all(cells.ghost(0), -1);
      continue;
    }
    cells.expect_right_ghosts(job, base);
    expect_all(scalar(maximum), base + job.size - 1);
  }
  cells.expect_working(job, halo);
}
