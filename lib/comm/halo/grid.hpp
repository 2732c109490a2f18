// The Cartesian grid of ranks that a halo is made for.
#pragma once

#include "comm/comm.hpp"
#include "comm/halo/line.hpp"

namespace fundal::mpi {

struct Grid {
  // Collective.
  Grid(Comm& comm, int dims, const int* widths, unsigned flags);

  std::vector<Row> rows;  // one for each dimension
  bool corners;
};

}  // namespace fundal::mpi
