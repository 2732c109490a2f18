// This folder's part of kernel_list.hpp.
#pragma once

#include <variant>

#include "kernels/lists/index_kernel.hpp"

namespace fundal {

using ListKernels = std::variant<IndexKernel>;

}  // namespace fundal
