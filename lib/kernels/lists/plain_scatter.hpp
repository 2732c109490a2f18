// A scatter as the plain loop itself, on the calling thread. On a CPU that costs far less than sorting the list.
#pragma once

#include <span>

#include "kernels/lists/index_kernel.hpp"

namespace fundal {

// Of the plan, it takes the form, the op, the strides and the other axes, which have `words_per_entry` words.
void scatter_plainly(const IndexPlan& plan, int words_per_entry, std::span<const std::int32_t> positions,
                     std::byte* dst, const std::byte* src);

}  // namespace fundal
