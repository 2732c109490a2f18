// Asking the MPI library that the program has loaded, if any, whether it takes device memory.
#pragma once

#include "runtime/runtime.hpp"

namespace fundal {

bool mpi_is_gpu_aware(const Runtime& runtime);

}  // namespace fundal
