// Keeping a tile's columns off each other's shared-memory banks.
#pragma once

#include "layout/tile_plan.hpp"

namespace fundal {

bool is_good_enough(int passes, int word);

// Sets the swizzle with which the first warps of a tile need the fewest passes to gather, and returns their number.
int choose_swizzle(TilePlan& plan, const std::byte* dst, const std::byte* src);

}  // namespace fundal
