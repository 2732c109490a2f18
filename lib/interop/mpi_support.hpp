// Asking the MPI library that the program has loaded, if any, whether it takes device memory.
#pragma once

#include <optional>
#include <string>

#include "backend/backend.hpp"
#include "config/settings.hpp"

namespace fundal {

// What an MPI library says of itself.
struct MpiClaims {
  std::string version;
  bool query_says_yes = false;             // MPIX_Query_cuda_support and its kin, in Open MPI and MPICH
  std::optional<bool> open_mpi_uses_cuda;  // Open MPI 4 answers that query by how it was built, and not how it runs
  bool ucx_lacks_gpus = false;  // that query ignores UCX, which would crash at the first message between nodes
};

// Some libraries end the process if they are queried before they have started.
MpiClaims claims_of_loaded_mpi(const Traits& backend, bool mpi_is_running);
bool mpi_is_gpu_aware(const Settings& settings, const Traits& backend, const MpiClaims& claims);

}  // namespace fundal
