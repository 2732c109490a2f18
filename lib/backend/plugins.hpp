// Loading the GPU back ends that lie beside the library.
#pragma once

#include "backend/selection.hpp"

namespace fundal {

GpuBackends installed_plugins();

}  // namespace fundal
