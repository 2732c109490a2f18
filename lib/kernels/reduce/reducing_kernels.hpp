// This folder's part of kernel_list.hpp.
#pragma once

#include <variant>

#include "kernels/reduce/key_kernel.hpp"
#include "kernels/reduce/sum_kernel.hpp"

namespace fundal {

using ReducingKernels = std::variant<KeyKernel, SumKernel>;

}  // namespace fundal
