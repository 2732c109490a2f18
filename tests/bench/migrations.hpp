// Particles that move between ranks, for fundal-bench-mpi.
#pragma once

#include "report.hpp"

namespace bench {

void migrations(Report& report);

}  // namespace bench
