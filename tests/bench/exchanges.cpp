// fundal-bench-mpi: exchanges against what a program would write by hand. usage: mpirun -n RANKS fundal-bench-mpi
#include <fundal_bindings.h>
#include <fundal_mpi.h>

#include <array>
#include <iostream>
#include <numeric>

#include "ghost_cells.hpp"
#include "measure.hpp"
#include "migrations.hpp"
#include "report.hpp"
#include "views/global_boxes.hpp"

namespace bench {
namespace {

using namespace support;

struct Ranks {
  int own = 0;
  int count = 0;
};

// The slowest rank's time, from a common start.
Seconds time_together(const Action& ours, const Action& baseline, int samples) {
  const auto together = [](const Action& action) {
    return [&action] {
      action();
      MPI_Barrier(MPI_COMM_WORLD);
    };
  };
  return time_calls(together(ours), together(baseline), samples);
}

int space_that_mpi_takes() {
  int is_aware = 0;
  must(fundal_mpi_is_gpu_aware(&is_aware));
  return is_aware != 0 ? FUNDAL_SPACE_DEVICE : FUNDAL_SPACE_PINNED;
}

void fill(const fundal_view& view, double value) {
  const std::array element{value, value};
  must(fundal_fill(&view, element.data(), nullptr));
}

void require_all(const fundal_view& view, double value, const char* what) {
  for (const int reduction : {FUNDAL_REDUCE_MIN, FUNDAL_REDUCE_MAX}) {
    double result = 0;
    must(fundal_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, nullptr));
    if (result != value) throw std::runtime_error(std::string("wrong result in ") + what);
  }
}

// A periodic box that is split along its last axis.
void halo(Report& report, Ranks ranks) {
  report.begin_group("halo", "a packing batch, MPI_Isend and an unpacking batch");
  constexpr int kWidth = kGhostLayers;
  constexpr int64_t kSide = 256;
  constexpr int64_t kPadded = kSide + 2 * kWidth;
  const Memory memory(8 * kPadded * kPadded * kPadded * 5);
  const fundal_view array = dense(memory.data(), 8, {kPadded, kPadded, kPadded, 5});

  const std::array grid{1, 1, ranks.count};
  const std::array periodic{1, 1, 1};
  const std::array widths{kWidth, kWidth, kWidth};
  MPI_Comm cart = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, grid.data(), periodic.data(), 0, &cart);
  const Owned<fundal_halo, fundal_halo_destroy> ghosts(fundal_halo_create, cart, 3, widths.data(), 0U);
  MPI_Comm_free(&cart);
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
  const std::array neighbours{(ranks.own + ranks.count - 1) % ranks.count, (ranks.own + 1) % ranks.count};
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
    for (int axis = 0; axis < 3; ++axis) {
      require_all(layers(array, axis, 0), axis == 2 ? neighbours[0] : ranks.own, "the halo");
      require_all(layers(array, axis, kSide + kWidth), axis == 2 ? neighbours[1] : ranks.own, "the halo");
    }
  };
  require_right(by_hand);
  for (const auto& [name, action] : {std::pair("start and finish", added), std::pair("exchange", named)}) {
    require_right(action);
    const Seconds seconds = time_together(action, by_hand, 41);
    report.add_time(std::string("256^3 x 5 a rank, by ") + name, seconds.ours, seconds.baseline);
  }
}

// From x(i, j, k) split along j to y(j, k, i) split along i.
void pencils(Report& report, Ranks ranks) {
  report.begin_group("pencils", ranks.count == 1 ? "fundal_copy" : "fundal_copy to pack, MPI_Alltoall, fundal_copy");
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
  report.add_time("512^3 complex(real64)", seconds.ours, seconds.baseline);
}

// From create to the end of the first exchange.
double seconds_to_set_up(const std::function<void(fundal_exchange)>& add_all) {
  MPI_Barrier(MPI_COMM_WORLD);
  return wall_seconds([&] {
    const Owned<fundal_exchange, fundal_exchange_destroy> exchange(fundal_exchange_create, MPI_COMM_WORLD);
    add_all(exchange);
    must(fundal_exchange_start(exchange, nullptr));
    must(fundal_exchange_finish(exchange, nullptr));
  });
}

void setting_up(Report& report, Ranks ranks) {
  report.begin_group("set-up", "ten times the time for a tenth as many");
  const int next = (ranks.own + 1) % ranks.count;
  const int previous = (ranks.own + ranks.count - 1) % ranks.count;
  const Memory memory(8 * 50'000 * 6 * 6 * 6);

  for (const bool index_first : {false, true}) {
    const auto sections = [&](int blocks) {
      const fundal_view all = index_first ? dense(memory.data(), 8, {blocks, 6, 6, 6})
                                          : permuted(dense(memory.data(), 8, {6, 6, 6, blocks}), {3, 0, 1, 2});
      return seconds_to_set_up([&](fundal_exchange exchange) {
        for (int block = 0; block < blocks; ++block) {
          const fundal_view edge = section(section(all, 0, block, 1), 1, 4, 1);
          const fundal_view ghost = section(section(all, 0, block, 1), 1, 0, 1);
          must(fundal_exchange_send(exchange, &edge, FUNDAL_TYPE_REAL64, next, block, nullptr, 0));
          must(fundal_exchange_receive(exchange, &ghost, FUNDAL_TYPE_REAL64, previous, block, nullptr, 0, nullptr, 0));
        }
      });
    };
    report.add_time(index_first ? "100,000 sections, block index first" : "100,000 sections, block index last",
                    sections(50'000), 10 * sections(5'000));
  }

  const auto positions = [&](int count) {
    std::vector<int64_t> list(unsigned_size(count));
    for (std::size_t k = 0; k < list.size(); ++k) list[k] = static_cast<int64_t>(k * 7919 % list.size() * 2);
    const fundal_view nodes = dense(memory.data(), 8, {2 * count});
    return seconds_to_set_up([&](fundal_exchange exchange) {
      const Index index(list);
      must(fundal_exchange_send(exchange, &nodes, FUNDAL_TYPE_REAL64, next, 0, index, 0));
      must(
          fundal_exchange_receive(exchange, &nodes, FUNDAL_TYPE_REAL64, previous, 0, index, 0, nullptr, FUNDAL_OP_SUM));
    });
  };
  report.add_time("a million positions, summed", positions(1'000'000), 10 * positions(100'000));

  const auto planning = [](int rows) {
    constexpr int kColumns = 64;
    fundal::Split split{{}, 3};
    for (int number = 0; number < 2 * rows * kColumns; ++number) {
      const fundal::GlobalBox box = fundal::pencil({4096, 4096, 4096}, {rows, kColumns}, number / 2, number % 2, false);
      split.axes.insert(split.axes.end(), box.begin(), box.end());
    }
    return wall_seconds([&] {
      if (std::ssize(fundal::shares_of(split, 70).sent) != rows)
        throw std::runtime_error("wrong result in the planner");
    });
  };
  report.add_time("one rank's part of pencils on 4,096 ranks", planning(64), 64.0 / 6 * planning(6));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    int local_rank = 0;
    support::must(fundal_mpi_local_rank(&local_rank));
    support::must(fundal_init(std::max(local_rank, 0), 0));
    MPI_Init(&argc, &argv);
    bench::Ranks ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.own);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.count);
    if (ranks.own != 0) std::cerr.setstate(std::ios::failbit);  // one rank's progress is enough

    bench::Report report;
    bench::halo(report, ranks);
    bench::pencils(report, ranks);
    bench::migrations(report);
    bench::setting_up(report, ranks);
    if (ranks.own == 0) {
      std::cout << "libfundal " << fundal_version() << " on " << fundal_backend_name() << ", ranks: " << ranks.count
                << (bench::space_that_mpi_takes() == FUNDAL_SPACE_DEVICE ? "; MPI takes" : "; MPI does not take")
                << " device memory\n";
      report.print_table(std::cout);
    }
    return MPI_Finalize();
  } catch (const std::exception& error) {
    std::cerr.clear();
    std::cerr << "\nfundal-bench-mpi: " << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
