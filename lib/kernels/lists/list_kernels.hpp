// This folder's part of kernel_list.hpp.
#pragma once

#include <variant>

#include "kernels/lists/close_up_kernel.hpp"
#include "kernels/lists/index_kernel.hpp"
#include "kernels/lists/select_kernels.hpp"
#include "kernels/lists/sort_kernels.hpp"

namespace fundal {

using ListKernels = std::variant<IndexKernel, AtomicScatterKernel, CloseUpKernel, SurveyKernel, ScanKernel, MarkKernel,
                                 ListingKernel, GroupEndsKernel, DigitCountKernel, DigitMoveKernel>;

}  // namespace fundal
