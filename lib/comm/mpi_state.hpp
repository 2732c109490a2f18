// Whether MPI works: before its start, after an error, and after its end.
#pragma once

#include <mpi.h>

#include <functional>
#include <optional>

#include "base/error.hpp"

namespace fundal::mpi {

// Throws FUNDAL_ERR_BACKEND with MPI's own words.
void check_mpi(int code, const char* call);

// While one lives, MPI's errors on the program's communicator are returned to us, and do not end the job.
class ReturningErrors {
 public:
  explicit ReturningErrors(MPI_Comm comm);
  ReturningErrors(const ReturningErrors&) = delete;
  ReturningErrors& operator=(const ReturningErrors&) = delete;
  ~ReturningErrors();

 private:
  MPI_Comm comm_;
};

bool mpi_has_ended();
bool mpi_is_running();
void require_running_mpi();

// What an action threw, for failures that other ranks must hear of.
std::optional<Error> failure_of(const std::function<void()>& action);

// "on rank 3, ...", unless the message says already where the failure was.
Error on_rank(int rank, const Error& error);

}  // namespace fundal::mpi
