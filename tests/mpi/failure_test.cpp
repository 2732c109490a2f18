// What goes wrong on one rank must reach those that it concerns, and never leave one waiting.
#include "mpi/ring.hpp"

using namespace support;

namespace {

fundal_status start_and_finish(fundal_exchange exchange) {
  const fundal_status status = fundal_exchange_start(exchange, nullptr);
  return status != FUNDAL_SUCCESS ? status : fundal_exchange_finish(exchange, nullptr);
}

}  // namespace

// MPI's profiling interface lets a program put its own function in front of the library's.
int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  const int code = before_send ? before_send(dest) : MPI_SUCCESS;
  return code != MPI_SUCCESS ? code : PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

TEST_CASE("Patterns that do not fit together are refused on every rank, and can be mended") {
  const Job job;
  const Memory memory(8 * 48);
  const fundal_view out = dense(memory.data(), 8, {4, 6});
  const fundal_view in = dense(memory.data() + 8 * 24, 8, {4, 6});
  const int last = job.size - 1;
  const std::string from_last = "from rank " + std::to_string(last) + " with tag 7";
  const auto refused = [&](const auto& on_last, const auto& on_first, int status, const std::string& part) {
    const Exchange exchange;
    if (job.is_last()) on_last(exchange);
    if (job.rank == 0) on_first(exchange);
    expect_failure(fundal_exchange_start(exchange, nullptr), status, {"on rank", part});
    expect_failure(fundal_exchange_finish(exchange, nullptr), 108, {"call start first"});
  };
  const auto nothing = [](const Exchange&) {};
  const auto send = [&](const Exchange& exchange) { exchange.send(out, 0, 7); };
  const auto receive = [&](const Exchange& exchange) { exchange.receive(in, last, 7); };

  refused(send, nothing, 108, "no receive for the send " + from_last);
  refused(nothing, receive, 108, from_last + " has no send");
  refused([&](const Exchange& exchange) { exchange.send(out, 0, 8); }, receive, 108,
          from_last + " has no send, and that rank's send with tag 8 has no receive");
  refused([&](const Exchange& exchange) { exchange.send(dense(out.data, 8, {6, 4}), 0, 7); }, receive, 107,
          from_last + " has shape [4,6]");
  refused([&](const Exchange& exchange) { exchange.send(out, 0, 7, FUNDAL_TYPE_INT64); }, receive, 107, "int64");
  refused([&](const Exchange& exchange) { exchange.send(out, job.size, 7); }, nothing, 108, "does not exist");

  const Exchange exchange;
  fill_with(out, job.rank);
  if (job.is_last()) send(exchange);
  REQUIRE(fundal_exchange_start(exchange, nullptr) == 108);
  if (job.rank == 0) receive(exchange);
  exchange.run();
  if (job.rank == 0) expect_all(in, last);
  expect_failure(fundal_exchange_send(exchange, &out, FUNDAL_TYPE_OTHER, 0, 0, nullptr, 0), 108, {"has been started"});
}

TEST_CASE("A send or receive with bad arguments adds nothing") {
  const Job job;
  const Memory memory(8 * 24, FUNDAL_SPACE_DEVICE, "nodes");
  const fundal_view view = dense(memory.data(), 8, {4, 6});
  const Index beyond(std::vector{1, 4});
  const std::vector twice{1, 1};
  const Exchange exchange;
  expect_failure(fundal_exchange_send(exchange, &view, FUNDAL_TYPE_OTHER, 0, 0, beyond, 0), 108,
                 {"position 4", "nodes"});
  expect_failure(fundal_exchange_send(exchange, &view, FUNDAL_TYPE_OTHER, 0, 0, beyond, 2), 108, {"axis 2"});
  expect_failure(fundal_exchange_send(exchange, nullptr, FUNDAL_TYPE_OTHER, 0, 0, nullptr, 0), 108, {"null"});
  expect_failure(
      fundal_exchange_receive(exchange, &view, FUNDAL_TYPE_OTHER, 0, 0, nullptr, 0, twice.data(), FUNDAL_OP_REPLACE),
      108, {"perm"});
  expect_failure(fundal_exchange_receive(exchange, &view, FUNDAL_TYPE_OTHER, 0, 0, nullptr, 0, nullptr, 9), 108,
                 {"op=9"});
  expect_failure(fundal_exchange_send(exchange, &view, FUNDAL_TYPE_OTHER, 0, 0, nullptr, 1), 108, {"no index"});
  if (job.size > 1) expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"no rank has added"});
  exchange.send(view, MPI_PROC_NULL, 0);
  exchange.run();
}

TEST_CASE("A rank that gives up after a refused send does not strand those that start") {
  const Job job;
  const Cells cells;
  const Exchange exchange;
  if (job.is_last()) {
    REQUIRE(fundal_exchange_send(exchange, nullptr, FUNDAL_TYPE_REAL64, 0, 0, nullptr, 0) == 108);
  } else {
    exchange.receive(cells.view, job.size - 1, 0);
    expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"null"});
  }
}

TEST_CASE("A rank that destroys an exchange does not strand those that start it") {
  const Job job;
  const Exchange exchange;
  if (!job.is_last()) expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"before its first start"});
}

TEST_CASE("Stale handles, and calls out of turn, are refused") {
  const Job job;
  fundal_exchange exchange = nullptr;
  expect_failure(fundal_exchange_create(&exchange, MPI_COMM_NULL), 108, {"MPI_COMM_NULL"});
  expect_ok(fundal_exchange_create(&exchange, MPI_COMM_WORLD));
  const Cells cells;
  expect_ok(fundal_exchange_send(exchange, &cells.view, FUNDAL_TYPE_REAL64, MPI_PROC_NULL, 0, nullptr, 0));
  expect_ok(fundal_exchange_start(exchange, nullptr));
  expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"call finish first"});
  expect_failure(fundal_exchange_destroy(exchange), 108, {"call finish first"});
  expect_ok(fundal_exchange_finish(exchange, nullptr));
  expect_ok(fundal_exchange_destroy(exchange));
  expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"has been destroyed"});
  expect_failure(fundal_exchange_destroy(exchange), 108, {"has been destroyed"});
}

TEST_CASE("A halo can be destroyed once an array that is under way has been freed") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  fundal_halo halo = nullptr;
  const int width = 1;
  expect_ok(fundal_halo_create(&halo, ring.comm, 1, &width, 0));
  const fundal_halo_field field = [&] {
    const Cells cells;
    const fundal_halo_field started = cells.field();
    expect_ok(fundal_halo_start_with(halo, &started, 0, nullptr));
    return started;
  }();
  REQUIRE(fundal_halo_finish_with(halo, &field.array, field.type, 0, nullptr) != FUNDAL_SUCCESS);
  expect_ok(fundal_halo_destroy(halo));
  Cells().expect_working(job, RingHalo(ring.comm));
}

TEST_CASE("A freed array on one rank fails all") {
  const Job job;
  for (const bool has_run : {false, true}) {
    auto out = std::make_unique<Memory>(800, FUNDAL_SPACE_DEVICE, "sent");
    const Memory in(800);
    const Index list(std::vector{3, 1});
    const fundal_view view = dense(out->data(), 8, {100});
    const Exchange exchange;
    expect_ok(fundal_exchange_send(exchange, &view, FUNDAL_TYPE_REAL64, job.next(), 0, list, 0));
    exchange.receive(dense(in.data(), 8, {2}), job.previous(), 0);
    if (has_run) exchange.run();
    if (job.is_last()) out.reset();
    must(fundal_sync());
    const Memory in_its_place(800);
    expect_failure(first_failure([&] { return start_and_finish(exchange); }), 103,
                   {"on rank " + std::to_string(job.size - 1), "\"sent\"", "freed, resized or replaced"});
  }
}

TEST_CASE("A rank that fails part-way strands no other, and a new halo works") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo bystander(ring.comm);
  const Cells other;
  enum class Mistake { freed_array, bad_stream, skipped_finish };
  for (int culprit = 0; culprit < job.size; ++culprit) {
    for (const Mistake mistake : {Mistake::freed_array, Mistake::bad_stream, Mistake::skipped_finish}) {
      {
        const RingHalo halo(ring.comm);
        auto cells = std::make_unique<Cells>(4, "cells", 20'000);
        expect_ok(fundal_halo_add(halo, &cells->view, FUNDAL_TYPE_REAL64, 0));
        int step = 0;
        const fundal_status status = first_failure([&] {
          const auto errs = [&](Mistake which) { return which == mistake && job.rank == culprit && step == 3; };
          if (++step, errs(Mistake::freed_array)) cells.reset();
          const fundal_status started = fundal_halo_start(halo, nullptr);
          if (started != FUNDAL_SUCCESS || errs(Mistake::skipped_finish)) return started;
          return fundal_halo_finish(halo, errs(Mistake::bad_stream) ? reinterpret_cast<fundal_stream>(&step) : nullptr);
        });
        expect_failure(status, mistake == Mistake::freed_array ? 103 : 108, {"on rank " + std::to_string(culprit)});
        if (job.size == 1 && mistake != Mistake::freed_array) expect_ok(fundal_halo_finish(halo, nullptr));
      }
      other.expect_working(job, bystander);
      other.expect_working(job, RingHalo(ring.comm));
    }
  }
  must(fundal_pool_trim());
  REQUIRE(stats().allocs == 1);
}

TEST_CASE("A failure that another rank reports names that rank's array alone") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Cells cells(4, job.is_last() ? "culprit" : "bystander");
  cells.expect_working(job, halo);
  fundal_halo_field field = cells.field();
  if (job.is_last()) field.type = FUNDAL_TYPE_REAL32;
  const fundal_status status = first_failure([&] { return fundal_halo_exchange_with(halo, &field, 0, nullptr); });
  expect_failure(status, 108, {"culprit"});
  REQUIRE(std::string(fundal_last_error()).find("bystander") == std::string::npos);
}

TEST_CASE("A full device does not stop an exchange", "[.][limit]") {
  const Job job;
  const Memory memory(16 * MiB);
  const fundal_view out = dense(memory.data(), 8, {MiB});
  const fundal_view in = dense(memory.data() + 8 * MiB, 8, {MiB});
  const Exchange exchange;
  exchange.send(out, job.next(), 0);
  exchange.receive(in, job.previous(), 0);
  exchange.send(in, job.rank, 1);  // this needs a buffer too, since `in` is overwritten
  exchange.receive(out, job.rank, 1);
  for (const int base : {10, 20}) {
    // In the second round, this needs the room of the idle buffers.
    const Memory ballast(job.is_last() == (base == 10) ? 44 * MiB : 8);
    fill_with(out, base + job.rank);
    fill_with(in, -base);
    exchange.run();  // through pinned buffers, which the limit does not count
    expect_all(out, -base);
    expect_all(in, base + job.previous());
  }
}

TEST_CASE("A send that MPI fails gives a status") {
  const Job job;
  if (job.size == 1) {
    WARN("skipped: one rank sends no messages");
    return;
  }
  const Memory memory(1600);
  const Exchange exchange;
  exchange.send(dense(memory.data(), 8, {100}), job.next(), 0);
  exchange.receive(dense(memory.data() + 800, 8, {100}), job.previous(), 0);
  exchange.run();
  int sends = 0;
  before_send = [&](int /*peer*/) { return job.is_last() && ++sends == 1 ? MPI_ERR_OTHER : MPI_SUCCESS; };
  expect_failure(first_failure([&] { return start_and_finish(exchange); }), 109, {"MPI_Isend failed"});
  before_send = nullptr;
}

TEST_CASE("A global reduction that fails on one rank fails on all") {
  const Job job;
  double value = 1;
  double result = 0;
  const fundal_view view = dense(&value, 8, {1});
  const auto sum_of = [&](fundal_type on_last) {
    return fundal_global_reduce(&result, FUNDAL_REDUCE_SUM, &view, job.is_last() ? on_last : FUNDAL_TYPE_REAL64,
                                MPI_COMM_WORLD, nullptr);
  };
  REQUIRE(sum_of(FUNDAL_TYPE_REAL32) != 0);
  expect_text(fundal_last_error(), {"on rank " + std::to_string(job.size - 1)});
  if (job.size > 1) expect_failure(sum_of(FUNDAL_TYPE_INT64), 107, {"int64", "real64"});
  for (const int other : {FUNDAL_REDUCE_SUM, FUNDAL_REDUCE_MAX}) {
    if (job.size == 1) break;
    const int reduction = job.is_last() ? other : FUNDAL_REDUCE_MIN;
    REQUIRE(fundal_global_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, nullptr) == 107);
  }
  REQUIRE(result == 0);
}

TEST_CASE("An integer that is no communicator is refused, and MPI's errors stay fatal") {
  const Job job;
  const Cells cells;
  double sum = 0;
  const auto sum_over = [&](MPI_Fint comm) {
    return fundal_global_reduce_f(&sum, FUNDAL_REDUCE_SUM, &cells.view, FUNDAL_TYPE_REAL64, comm, nullptr);
  };
  expect_failure(sum_over(FUNDAL_OP_SUM), 108, {"no communicator"});

  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  const MPI_Fint stale = MPI_Comm_c2f(copy);
  fill_with(cells.view, 1);
  expect_ok(sum_over(stale));
  MPI_Comm_free(&copy);
  expect_failure(sum_over(stale), 108, {"no communicator"});

  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(comm, &handler);
    REQUIRE(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
  }
}
