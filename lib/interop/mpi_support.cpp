#include "interop/mpi_support.hpp"

#include <dlfcn.h>

namespace fundal {
namespace {

// Open MPI and MPICH have these calls; Cray MPICH and MVAPICH go by a variable.
bool supports(const std::string& platform) {
  const std::string query = "MPIX_Query_" + platform + "_support";
  auto* const function = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, query.c_str()));
  return function != nullptr && function() == 1;
}

}  // namespace

bool mpi_is_gpu_aware(const Settings& settings, const Traits& backend) {
  if (settings.gpu_aware_mpi) return *settings.gpu_aware_mpi;
  if (!backend.is_real_gpu) return !backend.has_own_memory;
  return settings.mpi_gpu_support_enabled || supports(backend.platform) || supports(backend.name);
}

}  // namespace fundal
