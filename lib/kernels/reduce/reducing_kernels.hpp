// This folder's part of kernel_list.hpp.
#pragma once

#include <variant>

#include "kernels/reduce/reduce_kernel.hpp"
#include "kernels/reduce/search_kernel.hpp"

namespace fundal {

using ReducingKernels = std::variant<ReduceKernel, TotalsKernel, SearchKernel>;

}  // namespace fundal
