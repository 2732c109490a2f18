// The sends, receives and wall moves that fill a field's ghost points.
#pragma once

#include "comm/engine/pattern.hpp"
#include "comm/halo/field.hpp"

namespace fundal::mpi {

// Adds a surveyed field to the phases of an exchange. There is one, or if any field sweeps, one for each dimension.
void add_field(std::vector<Pattern>& phases, const Field& field, int rank);

// All that those patterns depend on, if the field's operands are stand-ins.
Words key_of(const Field& field);

}  // namespace fundal::mpi
