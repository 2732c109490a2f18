// Timing what all ranks do together.
#pragma once

#include <fundal_mpi.h>

#include "measure.hpp"

namespace bench {

// Those of MPI_COMM_WORLD, in a ring.
struct Ranks {
  [[nodiscard]] int previous() const { return (own + count - 1) % count; }
  [[nodiscard]] int next() const { return (own + 1) % count; }

  int own = 0;
  int count = 0;
};

int space_that_mpi_takes();

// Repeats an exchange until its plans and buffers have stopped changing.
void settle(const Action& action);

// The slowest rank's time, from a common start.
Seconds time_together(const Action& ours, const Action& baseline, int samples);

// The same for one of many calls in a row, after which the stream is waited for. Both are settled first.
Seconds time_in_a_row(const support::Stream& stream, const Action& ours, const Action& baseline);

}  // namespace bench
