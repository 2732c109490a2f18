// Asking the MPI library that the program has loaded, if any, whether it takes device memory.
#pragma once

#include "backend/backend.hpp"
#include "base/settings.hpp"

namespace fundal {

bool mpi_is_gpu_aware(const Settings& settings, const Traits& backend);

}  // namespace fundal
