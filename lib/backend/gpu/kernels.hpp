// Launching the kernels, on the current device.
#pragma once

#include "backend/gpu/vendor.hpp"

#include "backend/backend.hpp"

namespace fundal {

// Kernels otherwise load at their first launch, which takes milliseconds and device memory that may be gone by then.
vendor::Status load_kernels(bool& can_start_early);

// With more blocks than `most_at_once`, each of the GPU's runs several in turn.
vendor::Status launch_kernel(const Kernel& kernel, GPU(Stream_t) stream, int most_at_once, bool may_start_early);

}  // namespace fundal
