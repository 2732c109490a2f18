// The C calls of fundal_io_mpi.h.
#include "fundal_io_mpi.h"
#include "io/mpi/mpi_ranks.hpp"
#include "io/opening.hpp"

using namespace fundal::io;

fundal_status fundal_file_create_mpi(fundal_file* file, const char* path, MPI_Comm comm) {
  return begin_file(__func__, file, path, Purpose::writing, [&] { return ranks_of(comm); });
}

fundal_status fundal_file_open_mpi(fundal_file* file, const char* path, MPI_Comm comm) {
  return begin_file(__func__, file, path, Purpose::reading, [&] { return ranks_of(comm); });
}

fundal_status fundal_file_create_f(fundal_file* file, const char* path, MPI_Fint comm) {
  return begin_file(__func__, file, path, Purpose::writing, [&] { return ranks_of_fortran(comm); });
}

fundal_status fundal_file_open_f(fundal_file* file, const char* path, MPI_Fint comm) {
  return begin_file(__func__, file, path, Purpose::reading, [&] { return ranks_of_fortran(comm); });
}
