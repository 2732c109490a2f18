// The ranks of a test, and owners for the handles of fundal_mpi.h.
#pragma once

#include <fundal_bindings.h>
#include <fundal_mpi.h>

#include <functional>
#include <iostream>
#include <span>

#include "support/arenas.hpp"
#include "support/random_views.hpp"

namespace support {

// A failed check on one rank would leave the others waiting, so it ends the job.
inline void abort_after_failure() {
  if (std::uncaught_exceptions() == 0) return;
  std::cout << "the last error was: " << fundal_last_error() << std::endl;  // NOLINT(performance-avoid-endl)
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// Called for each MPI_Isend, which fails unless it gives MPI_SUCCESS.
inline std::function<int(int peer)> before_send;

struct Job {
  int rank = 0;
  int size = 0;

  explicit Job(int thread_level = MPI_THREAD_SINGLE) {
    int started = 0;
    MPI_Initialized(&started);
    int provided = 0;
    if (started == 0) {
      MPI_Init_thread(nullptr, nullptr, thread_level, &provided);
      static_cast<void>(std::atexit([] { MPI_Finalize(); }));
    }
    MPI_Query_thread(&provided);
    REQUIRE(provided >= thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    must(fundal_init(rank, 0));
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { abort_after_failure(); }

  [[nodiscard]] bool is_last() const { return rank == size - 1; }
  [[nodiscard]] int next() const { return (rank + 1) % size; }
  [[nodiscard]] int previous() const { return (rank + size - 1) % size; }
};

template <class Handle, fundal_status (*kDestroy)(Handle)>
struct Collective : Owned<Handle, kDestroy> {
  using Owned<Handle, kDestroy>::Owned;
  ~Collective() { abort_after_failure(); }
};

struct Exchange : Collective<fundal_exchange, fundal_exchange_destroy> {
  Exchange() : Collective(fundal_exchange_create, MPI_COMM_WORLD) {}

  void send(const fundal_view& array, int rank, int tag, fundal_type type = FUNDAL_TYPE_REAL64) const {
    expect_ok(fundal_exchange_send(*this, &array, type, rank, tag, nullptr, 0));
  }
  void receive(const fundal_view& array, int rank, int tag, int op = FUNDAL_OP_REPLACE) const {
    expect_ok(fundal_exchange_receive(*this, &array, FUNDAL_TYPE_REAL64, rank, tag, nullptr, 0, nullptr, op));
  }
  void run(fundal_stream stream = nullptr) const {
    expect_ok(fundal_exchange_start(*this, stream));
    expect_ok(fundal_exchange_finish(*this, stream));
  }
};

using Redistribution = Collective<fundal_redistribution, fundal_redistribution_destroy>;

using Halo = Collective<fundal_halo, fundal_halo_destroy>;

// All ranks as a grid.
struct Cartesian {
  MPI_Comm comm = MPI_COMM_NULL;
  std::vector<int> here;

  Cartesian(const std::vector<int>& ranks, const std::vector<int>& periods) : here(ranks.size()) {
    const int dims = static_cast<int>(ranks.size());
    MPI_Cart_create(MPI_COMM_WORLD, dims, ranks.data(), periods.data(), 0, &comm);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Cart_coords(comm, rank, dims, here.data());
  }
  Cartesian(const Cartesian&) = delete;
  Cartesian& operator=(const Cartesian&) = delete;
  ~Cartesian() { MPI_Comm_free(&comm); }
};

using Reals = std::vector<double>;

inline void fill_with(const fundal_view& view, double value, fundal_stream stream = nullptr) {
  expect_ok(fundal_fill(&view, &value, stream));
}

inline double reduced(int reduction, const fundal_view& view) {
  double result = 0;
  expect_ok(fundal_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, nullptr));
  return result;
}

inline void expect_all(const fundal_view& view, double value) {
  REQUIRE(reduced(FUNDAL_REDUCE_MIN, view) == value);
  REQUIRE(reduced(FUNDAL_REDUCE_MAX, view) == value);
}

// Repeats a step until it fails, as a solver's loop would, which it must on every rank.
inline fundal_status first_failure(const std::function<fundal_status()>& step) {
  MPI_Barrier(MPI_COMM_WORLD);  // or the failure could reach a slow rank in an earlier call
  fundal_status status = step();
  while (status == FUNDAL_SUCCESS) status = step();
  return status;
}

inline int random_space(RandomViews& random) {
  return random.one_in(4) ? (random.one_in(2) ? kPageable : int{FUNDAL_SPACE_PINNED}) : int{FUNDAL_SPACE_DEVICE};
}

inline std::vector<int> random_order(RandomViews& random, int axes) {
  std::vector<int> order(unsigned_size(axes));
  for (int k = 0; k < axes; ++k) {
    order[unsigned_size(k)] = k;
    std::swap(order[unsigned_size(k)], order[unsigned_size(random.below(k + 1))]);
  }
  return order;
}

}  // namespace support
