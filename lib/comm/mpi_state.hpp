// Whether MPI works: before its start, after an error, and as it ends.
#pragma once

#include <mpi.h>

#include <functional>

namespace fundal::mpi {

// Throws FUNDAL_ERR_BACKEND with MPI's own words.
void check_mpi(int code, const char* call);

bool mpi_has_ended();
void require_running_mpi();

// Runs an action once while MPI still works: when this is destroyed, or as MPI_Finalize begins.
class BeforeMpiEnds {
 public:
  explicit BeforeMpiEnds(std::function<void()> action);
  BeforeMpiEnds(const BeforeMpiEnds&) = delete;
  BeforeMpiEnds& operator=(const BeforeMpiEnds&) = delete;
  ~BeforeMpiEnds();

 private:
  std::function<void()> action_;
  int key_ = MPI_KEYVAL_INVALID;
};

}  // namespace fundal::mpi
