#include "interop/mpi_support.hpp"

#include <dlfcn.h>

namespace fundal {
namespace {

// Open MPI and MPICH have these calls; Cray MPICH and MVAPICH go by a variable.
bool answers_yes(const char* query) {
  auto* const function = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, query));
  return function != nullptr && function() == 1;
}

}  // namespace

bool mpi_is_gpu_aware(const Runtime& runtime) {
  if (runtime.settings.gpu_aware_mpi) return *runtime.settings.gpu_aware_mpi;
  const std::string_view backend = runtime.backend.name();
  if (backend == "host") return true;
  if (backend == "emulated") return false;
  if (runtime.settings.mpi_gpu_support_enabled) return true;
  if (backend == "cuda") return answers_yes("MPIX_Query_cuda_support");
  return answers_yes("MPIX_Query_rocm_support") || answers_yes("MPIX_Query_hip_support");
}

}  // namespace fundal
