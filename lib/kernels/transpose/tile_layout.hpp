// From the chosen shape of a tile to the plan that a kernel is given.
#pragma once

#include "kernels/transpose/tile_shape.hpp"

namespace fundal {

TilePlan lay_out_tiles(const TileProblem& problem, const TileRules& rules, const TileShape& shape);

}  // namespace fundal
