// Threads that exchange at the same time, each on a communicator of its own.
#include <array>
#include <future>

#include "mpi/job.hpp"

using namespace support;

namespace {

constexpr int kRounds = 20;

// Catch2's checks are for one thread, so this only counts the rounds whose values arrived.
int right_rounds(const Job& job, MPI_Comm comm, int thread) {
  const int64_t count = 50'000 + 1'000 * int64_t{thread};
  const Memory sent(8 * count);
  const Memory received(8 * count);
  const fundal_view out = dense(sent.data(), 8, {count});
  const fundal_view in = dense(received.data(), 8, {count});
  int right = 0;
  for (int round = 0; round < kRounds; ++round) {
    const auto values_of = [&](int rank) {
      return bytes_of(Reals(unsigned_size(count), 1000 * rank + 100 * thread + round));
    };
    const Collective<fundal_exchange, fundal_exchange_destroy> exchange(fundal_exchange_create, comm);
    must(fundal_exchange_send(exchange, &out, FUNDAL_TYPE_REAL64, job.next(), 0, nullptr, 0));
    must(fundal_exchange_receive(exchange, &in, FUNDAL_TYPE_REAL64, job.previous(), 0, nullptr, 0, nullptr,
                                 FUNDAL_OP_REPLACE));
    sent.write(values_of(job.rank));
    must(fundal_exchange_start(exchange, nullptr));
    must(fundal_exchange_finish(exchange, nullptr));
    right += received.read() == values_of(job.previous()) ? 1 : 0;
  }
  return right;
}

}  // namespace

TEST_CASE("Two threads build and run exchanges at once", "[.][threads]") {
  const Job job(MPI_THREAD_MULTIPLE);
  std::array<MPI_Comm, 2> comms{};
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::future<int> other = std::async(std::launch::async, [&] { return right_rounds(job, comms[1], 1); });
  REQUIRE(right_rounds(job, comms[0], 0) == kRounds);
  REQUIRE(other.get() == kRounds);
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}
