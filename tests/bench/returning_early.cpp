// How soon calls return while a long kernel is still ahead of them on the stream.
#include "mpi_groups.hpp"
#include "slabs.hpp"

namespace bench {

using namespace support;

namespace {

// Ranks that share a GPU take turns on it, so they find the length together.
Action long_kernel(VendorCalls& vendor, const Memory& byte, const Stream& stream) {
  constexpr double kWantedSeconds = 0.05;
  constexpr int kTrialRounds = 4'000'000;
  const auto launch = [&](int rounds) { vendor.increment(byte.data(), 1, rounds, stream.native()); };
  const Action trial = [&] {
    launch(kTrialRounds);
    stream.sync();
  };
  const double rounds = kTrialRounds * kWantedSeconds / time_together(trial, [] {}, 3).ours;
  return [=] { launch(static_cast<int>(rounds)); };
}

double slowest_rank_seconds(const Action& action) {
  double seconds = wall_seconds(action);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

}  // namespace

void returning_early(Job& job) {
  job.report.begin_group("returning behind a kernel of 50 ms", "the same calls when they wait");
  constexpr int64_t kSide = 64;
  const Stream stream;
  const Memory byte(1);
  const Action kernel = long_kernel(*job.vendor, byte, stream);
  const SlabHalo halo(job.ranks);
  const Cube cube(kSide);
  const fundal_halo_field field = cube.field();
  const fundal_view cells = interior(cube.array);
  const Memory maximum(8);

  // The values are written behind the kernel, so a call that ran ahead of it would read the wrong ones.
  const auto seconds_to_return = [&](const Action& calls, const Action& check) {
    settle(calls);
    std::vector<double> times;
    for (int sample = 0; sample < 5; ++sample) {
      scramble(maximum.data(), 8);
      fill(cube.array, -1);
      MPI_Barrier(MPI_COMM_WORLD);
      kernel();
      fill(cells, job.ranks.own, stream);
      times.push_back(slowest_rank_seconds(calls));
      stream.sync();
      check();
    }
    return median(times);
  };
  fill(cube.array, -1);

  for (const int count : {1, 3}) {
    const auto seconds_with = [&](unsigned flags) {
      const Action exchanges = [&] {
        for (int k = 0; k < count; ++k) must(fundal_halo_exchange_with(halo, &field, flags, stream));
      };
      return seconds_to_return(exchanges, [&] { require_neighbours_in_ghosts(cube.array, job.ranks); });
    };
    const double waiting = seconds_with(0);
    job.report.add_time((count == 1 ? "a halo of " : "three halos of ") + cube_name(kSide),
                        seconds_with(FUNDAL_NO_WAIT), waiting);
  }

  const double highest_rank = job.ranks.count - 1;
  double on_host = -1;
  const double waiting = seconds_to_return(
      [&] {
        must(fundal_global_reduce(&on_host, FUNDAL_REDUCE_MAX, &cells, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, stream));
      },
      [&] { require(on_host == highest_rank, "a global maximum"); });
  const double queued =
      seconds_to_return([&] { queue_maximum(maximum, cells, stream); },
                        [&] { require_all(dense(maximum.data(), 8, {1}), highest_rank, "a queued maximum"); });
  job.report.add_time("a global maximum", queued, waiting);
}

}  // namespace bench
