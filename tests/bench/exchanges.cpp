// Halos and transposes against what a program would write by hand.
#include <array>

#include "mpi_groups.hpp"
#include "slabs.hpp"

namespace bench {

using namespace support;

void halos(Job& job) {
  const Ranks ranks = job.ranks;
  job.report.begin_group("halo", "a packing batch, MPI_Isend and an unpacking batch");
  constexpr int kWidth = kGhostLayers;
  constexpr int64_t kSide = 256;
  const Cube cube(kSide);
  const fundal_view& array = cube.array;
  const SlabHalo ghosts(ranks);
  must(fundal_halo_add(ghosts, &array, FUNDAL_TYPE_REAL64, 0));

  constexpr int kFaceBytes = 8 * kWidth * kSide * kSide * 5;
  const Memory buffers(4 * kFaceBytes, space_that_mpi_takes());
  const auto buffer = [&](int number) { return buffers.data() + number * kFaceBytes; };
  const Batch packing;
  const Batch unpacking;
  for (int axis = 0; axis < 3; ++axis) {
    for (int side = 0; side < 2; ++side) {
      const fundal_view edge = layers(array, axis, side == 0 ? kWidth : kSide);
      const fundal_view ghost = layers(array, axis, side == 0 ? kSide + kWidth : 0);
      const fundal_view out = dense(buffer(side), 8, extents_of(edge));
      const fundal_view in = dense(buffer(2 + side), 8, extents_of(edge));
      const bool travels = axis == 2 && ranks.count > 1;
      must(fundal_batch_add(packing, travels ? &out : &ghost, &edge));
      if (travels) must(fundal_batch_add(unpacking, &ghost, &in));
    }
  }
  const std::array neighbours{ranks.previous(), ranks.next()};
  const auto by_hand = [&] {
    must(fundal_batch_run(packing, nullptr));
    if (ranks.count == 1) return;
    std::vector<MPI_Request> requests;
    for (int side = 0; side < 2; ++side) {
      MPI_Irecv(buffer(2 + side), kFaceBytes, MPI_BYTE, neighbours.at(unsigned_size(1 - side)), side, MPI_COMM_WORLD,
                &requests.emplace_back());
      MPI_Isend(buffer(side), kFaceBytes, MPI_BYTE, neighbours.at(unsigned_size(side)), side, MPI_COMM_WORLD,
                &requests.emplace_back());
    }
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
    must(fundal_batch_run(unpacking, nullptr));
  };
  const Action added = [&] {
    must(fundal_halo_start(ghosts, nullptr));
    must(fundal_halo_finish(ghosts, nullptr));
  };
  const Action named = [&] { must(fundal_halo_exchange(ghosts, &array, FUNDAL_TYPE_REAL64, 0, nullptr)); };

  const auto require_right = [&](const Action& action) {
    fill(array, -1);
    fill(interior(array), ranks.own);
    action();
    require_neighbours_in_ghosts(array, ranks);
  };
  require_right(by_hand);
  for (const auto& [name, action] : {std::pair("start and finish", added), std::pair("exchange", named)}) {
    settle(action);
    require_right(action);
    const Seconds seconds = time_together(action, by_hand, 41);
    job.report.add_time(std::string("256^3 x 5 a rank, by ") + name, seconds.ours, seconds.baseline);
  }
}

// From x(i, j, k) split along j to y(j, k, i) split along i.
void pencils(Job& job) {
  const Ranks ranks = job.ranks;
  job.report.begin_group("pencils",
                         ranks.count == 1 ? "fundal_copy" : "fundal_copy to pack, MPI_Alltoall, fundal_copy");
  constexpr int64_t kSide = 512;
  const int64_t part = kSide / ranks.count;
  const int64_t first = part * ranks.own;
  const int64_t whole = part * ranks.count;
  const Memory in(16 * whole * part * kSide);
  const Memory out(in.size());
  const fundal_view src = dense(in.data(), 16, {whole, part, kSide});
  const fundal_view dst = dense(out.data(), 16, {whole, kSide, part});
  const std::vector perm{1, 2, 0};
  const Extents bounds{0,     first, 0, whole - 1,        first + part - 1, kSide - 1,
                       first, 0,     0, first + part - 1, whole - 1,        kSide - 1};
  const Owned<fundal_redistribution, fundal_redistribution_destroy> transpose(
      fundal_redistribution_create, MPI_COMM_WORLD, 3, bounds.data(), &bounds[3], &bounds[6], &bounds[9], 3,
      perm.data());

  const Memory buffers(ranks.count > 1 ? 2 * in.size() : 0, space_that_mpi_takes());
  const auto by_hand = [&] {
    const fundal_view turned = permuted(src, perm);
    if (ranks.count == 1) return must(fundal_copy(&dst, &turned, nullptr));
    const fundal_view sent = dense(buffers.data(), 16, {part, kSide, whole});
    must(fundal_copy(&sent, &turned, nullptr));
    const int count = static_cast<int>(part * kSide * part);
    MPI_Alltoall(buffers.data(), count, MPI_C_DOUBLE_COMPLEX, buffers.data() + in.size(), count, MPI_C_DOUBLE_COMPLEX,
                 MPI_COMM_WORLD);
    const fundal_view received = dense(buffers.data() + in.size(), 16, {part, kSide, part, ranks.count});
    const fundal_view by_peer = permuted(dense(out.data(), 16, {part, ranks.count, kSide, part}), {0, 2, 3, 1});
    must(fundal_copy(&by_peer, &received, nullptr));
  };
  const auto ours = [&] {
    must(fundal_redistribution_run(transpose, &dst, &src, FUNDAL_TYPE_COMPLEX_REAL64, nullptr));
  };

  settle(ours);
  for (int peer = 0; peer < ranks.count; ++peer) fill(section(src, 0, part * peer, part), 100 * ranks.own + peer);
  for (const Action& action : {Action(ours), Action(by_hand)}) {
    fill(dst, -1);
    action();
    for (int peer = 0; peer < ranks.count; ++peer) {
      const fundal_view reals = dense(out.data(), 8, {2 * whole, kSide, part});
      require_all(section(reals, 0, 2 * part * peer, 2 * part), 100 * peer + ranks.own, "the pencils");
    }
  }
  const Seconds seconds = time_together(ours, by_hand, 7);
  job.report.add_time("512^3 complex(real64)", seconds.ours, seconds.baseline);
}

}  // namespace bench
