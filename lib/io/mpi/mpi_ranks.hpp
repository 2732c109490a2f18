// The ranks of a communicator, for a file that they share.
#pragma once

#include <mpi.h>

#include "io/ranks.hpp"

namespace fundal::io {

std::unique_ptr<Ranks> ranks_of(MPI_Comm comm);
std::unique_ptr<Ranks> ranks_of_fortran(MPI_Fint comm);

}  // namespace fundal::io
