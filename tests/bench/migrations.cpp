// Particles that move between ranks.
#include <random>

#include "mpi_groups.hpp"

namespace bench {
namespace {

using namespace support;

constexpr int64_t kParticleBytes = 64;

// Each rank swaps this many bytes with the next through an exchange that has been prepared, as for a halo.
class RingExchange {
 public:
  RingExchange(int rank, int ranks, int64_t bytes)
      : memory_(2 * bytes), exchange_(fundal_exchange_create, MPI_COMM_WORLD) {
    const fundal_view out = dense(memory_.data(), 1, {bytes});
    const fundal_view in = dense(memory_.data() + bytes, 1, {bytes});
    must(fundal_exchange_send(exchange_, &out, FUNDAL_TYPE_OTHER, (rank + 1) % ranks, 0, nullptr, 0));
    must(fundal_exchange_receive(exchange_, &in, FUNDAL_TYPE_OTHER, (rank + ranks - 1) % ranks, 0, nullptr, 0, nullptr,
                                 FUNDAL_OP_REPLACE));
  }

  void run() const {
    must(fundal_exchange_start(exchange_, nullptr));
    must(fundal_exchange_finish(exchange_, nullptr));
  }

 private:
  Memory memory_;
  Owned<fundal_exchange, fundal_exchange_destroy> exchange_;
};

}  // namespace

void migrations(Job& job) {
  const int rank = job.ranks.own;
  const int ranks = job.ranks.count;
  job.report.begin_group("particles",
                         ranks == 1 ? "a plain copy" : "a plain copy, and an exchange of the bytes that leave");
  const int64_t items = job.vendor != nullptr ? 16 * MiB : MiB;

  // Every rank has the same list, so as many arrive as leave.
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every run
  std::vector<int> to(unsigned_size(items));
  for (int& next : to) next = random() % 50 != 0 ? rank : ranks == 1 ? -1 : (rank + 1) % ranks;
  const int64_t staying = std::ranges::count(to, rank);
  const Memory list(4 * items);
  must(fundal_memcpy(list.data(), to.data(), unsigned_size(list.size()), nullptr));
  const fundal_view destinations = dense(list.data(), 4, {items});
  const Memory source(kParticleBytes * items);
  const Memory result(source.size());
  const fundal_view src = dense(source.data(), kParticleBytes, {items});
  const RingExchange ring(rank, ranks, kParticleBytes * (items - staying));
  const Owned<fundal_migration, fundal_migration_destroy> migration(fundal_migration_create, MPI_COMM_WORLD);

  const auto baseline = [&] {
    must(fundal_memcpy(result.data(), source.data(), unsigned_size(source.size()), nullptr));
    if (ranks > 1) ring.run();
    MPI_Barrier(MPI_COMM_WORLD);
  };
  for (const Memory* target : {&result, &source}) {
    const auto ours = [&] {
      int64_t count = 0;
      must(fundal_migration_plan(migration, &count, &destinations, nullptr));
      if (count != (ranks == 1 ? staying : items)) throw std::runtime_error("wrong count in a migration");
      const fundal_view dst = dense(target->data(), kParticleBytes, {count});
      must(fundal_migration_run(migration, &dst, &src, 0, nullptr));
      MPI_Barrier(MPI_COMM_WORLD);
    };
    const Seconds seconds = time_calls(ours, baseline);
    job.report.add_time(std::to_string(items / MiB) + "M of 64 bytes, 2% " + (ranks == 1 ? "dropped" : "leaving") +
                            (target == &source ? ", in place" : ""),
                        seconds.ours, seconds.baseline);
  }
}

}  // namespace bench
