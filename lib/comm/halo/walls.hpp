// A wall's condition as moves of a pattern.
#pragma once

#include "comm/engine/pattern.hpp"
#include "comm/halo/field.hpp"

namespace fundal::mpi {

// For the walls of one dimension that the rank's array reaches. They cover the interior of the other dimensions, or in
// a sweep their whole extent.
void add_walls(Pattern& pattern, const Field& field, std::size_t dim);

}  // namespace fundal::mpi
