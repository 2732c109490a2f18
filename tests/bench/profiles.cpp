// Exact sums of each plane of a global array.
#include "mpi_groups.hpp"
#include "reals.hpp"

namespace bench {

using namespace support;

namespace {

// The last axis is split, and all ranks have the same values. Both calls return their results to the host.
void time_profiles(Job& job, int64_t width) {
  const Ranks ranks = job.ranks;
  const int64_t thickness = 512 / ranks.count;
  const int64_t planes = thickness * ranks.count;
  const Stream stream;
  std::vector<double> values = reals_spanning(30, width * width * thickness);
  MPI_Bcast(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  const Memory memory(8 * std::ssize(values));
  uploaded(memory, values);

  for (const int axis : {2, 0}) {
    const bool is_split = axis == 2;
    const Extents shape = is_split ? Extents{width, width, thickness} : Extents{planes, width, width / ranks.count};
    std::vector<double> profile(unsigned_size(planes), NAN);
    const int64_t lower = is_split ? thickness * ranks.own : 0;
    fundal_global_reduction sums{};
    sums.dst = dense(profile.data(), 8, {planes});
    sums.src = dense(memory.data(), 8, shape);
    sums.dst_type = sums.src_type = FUNDAL_TYPE_REAL64;
    sums.op = FUNDAL_OP_SUM;
    sums.keep_count = sums.lower_count = 1;
    sums.keep = &axis;
    sums.lower = &lower;

    double total = NAN;
    const Action ours = [&] { must(fundal_global_reduce_into(&sums, MPI_COMM_WORLD, 0, stream)); };
    const Action one_sum = [&] {
      must(fundal_global_reduce(&total, FUNDAL_REDUCE_SUM, &sums.src, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, stream));
    };
    settle(ours);
    settle(one_sum);
    const Seconds seconds = time_together(ours, one_sum, 15);

    const std::string name = std::to_string(planes) + " planes of " + std::to_string(width) + "^2, " +
                             (is_split ? "each on one rank" : "each on all ranks");
    const fundal_view on_host = dense(values.data(), 8, shape);
    for (const int64_t plane : {int64_t{0}, planes / 2, planes - 1}) {
      const Expected expected(section(on_host, axis, plane % on_host.extent[axis], 1));
      require(expected.is_sum(profile[unsigned_size(plane)] / (is_split ? 1 : ranks.count)), name);
    }
    require(Expected(sums.dst).is_sum(total), name);
    job.report.add_time(name, seconds.ours, seconds.baseline);
  }
}

}  // namespace

void profiles(Job& job) {
  job.report.begin_group("profiles", "one global sum of the same array");
  if (job.vendor != nullptr) time_profiles(job, 512);
  time_profiles(job, 64);
}

}  // namespace bench
