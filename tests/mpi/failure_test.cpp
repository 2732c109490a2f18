// What goes wrong on one rank must reach those that it concerns, and never leave one waiting.
#include "mpi/job.hpp"

using namespace support;

namespace {

int sends_to_fail = 0;

}  // namespace

// MPI's profiling interface lets a program put its own function in front of the library's.
int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (sends_to_fail == 0) return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
  --sends_to_fail;
  return MPI_ERR_OTHER;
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
  expect_failure(fundal_exchange_send(exchange, &out, 0, 0, 0, nullptr, 0), 108, {"has been started"});
}

TEST_CASE("A send or receive with bad arguments adds nothing") {
  const Job job;
  const Memory memory(8 * 24, FUNDAL_SPACE_DEVICE, "nodes");
  const fundal_view view = dense(memory.data(), 8, {4, 6});
  const Index beyond(std::vector{1, 4});
  const std::vector twice{1, 1};
  const Exchange exchange;
  expect_failure(fundal_exchange_send(exchange, &view, 0, 0, 0, beyond, 0), 108, {"position 4", "nodes"});
  expect_failure(fundal_exchange_send(exchange, &view, 0, 0, 0, beyond, 2), 108, {"axis 2"});
  expect_failure(fundal_exchange_send(exchange, nullptr, 0, 0, 0, nullptr, 0), 108, {"null"});
  expect_failure(fundal_exchange_receive(exchange, &view, 0, 0, 0, nullptr, 0, twice.data(), FUNDAL_OP_REPLACE), 108,
                 {"perm"});
  expect_failure(fundal_exchange_receive(exchange, &view, 0, 0, 0, nullptr, 0, nullptr, 9), 108, {"op=9"});
  exchange.run();
}

TEST_CASE("Stale handles, and calls out of turn, are refused") {
  const Job job;
  fundal_exchange exchange = nullptr;
  expect_failure(fundal_exchange_create(&exchange, MPI_COMM_NULL), 108, {"MPI_COMM_NULL"});
  expect_ok(fundal_exchange_create(&exchange, MPI_COMM_WORLD));
  expect_ok(fundal_exchange_start(exchange, nullptr));
  expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"call finish first"});
  expect_failure(fundal_exchange_destroy(exchange), 108, {"call finish first"});
  expect_ok(fundal_exchange_finish(exchange, nullptr));
  expect_ok(fundal_exchange_destroy(exchange));
  expect_failure(fundal_exchange_start(exchange, nullptr), 108, {"has been destroyed"});
  expect_failure(fundal_exchange_destroy(exchange), 108, {"has been destroyed"});
}

TEST_CASE("A freed array fails its own rank and those that it sends to") {
  const Job job;
  for (const bool has_run : {false, true}) {
    auto out = std::make_unique<Memory>(800);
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
    REQUIRE(fundal_exchange_start(exchange, nullptr) == (job.is_last() ? 103 : 0));
    if (job.is_last()) expect_text(fundal_last_error(), {"shape [100]", "freed, resized or replaced"});
    REQUIRE(fundal_exchange_finish(exchange, nullptr) == (job.is_last() ? 103 : job.rank == 0 ? 106 : 0));
  }
}

TEST_CASE("A full device leaves no rank waiting, and the exchange works once there is room", "[.][limit]") {
  const Job job;
  const Memory memory(16 * MiB);
  const fundal_view out = dense(memory.data(), 8, {MiB});
  const fundal_view in = dense(memory.data() + 8 * MiB, 8, {MiB});
  const Exchange exchange;
  exchange.send(out, job.next(), 0);
  exchange.receive(in, job.previous(), 0);
  fill_with(out, 10 + job.rank);

  auto ballast = std::make_unique<Memory>(job.is_last() ? 44 * MiB : 8);
  int wants_device_buffers = 0;
  must(fundal_mpi_is_gpu_aware(&wants_device_buffers));
  if (wants_device_buffers != 0) {
    expect_failure(fundal_exchange_start(exchange, nullptr), 101, {"on rank " + std::to_string(job.size - 1)});
  } else {
    exchange.run();  // through pinned buffers, which the limit does not count
    expect_all(in, 10 + job.previous());
  }

  ballast.reset();
  fill_with(out, 20 + job.rank);
  exchange.run();
  expect_all(in, 20 + job.previous());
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
  sends_to_fail = job.is_last() ? 1 : 0;
  REQUIRE(fundal_exchange_start(exchange, nullptr) == (job.is_last() ? 109 : 0));
  if (job.is_last()) expect_text(fundal_last_error(), {"MPI_Isend failed"});
  REQUIRE(fundal_exchange_finish(exchange, nullptr) == (job.is_last() ? 109 : job.rank == 0 ? 106 : 0));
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
  if (job.size > 1) expect_failure(sum_of(FUNDAL_TYPE_INT64), 107, {"type"});
  for (const int other : {FUNDAL_REDUCE_SUM, FUNDAL_REDUCE_MAX}) {
    if (job.size == 1) break;
    const int reduction = job.is_last() ? other : FUNDAL_REDUCE_MIN;
    REQUIRE(fundal_global_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, nullptr) == 107);
  }
  REQUIRE(result == 0);
}
