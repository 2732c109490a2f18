// Questions that all ranks answer together, with no plan.
#pragma once

#include "comm/communicator.hpp"

namespace fundal::mpi {

void global_reduce(void* result, int reduction, const View* array, fundal_type type, const Communicator& comm,
                   fundal_stream stream);

int ranks_per_device(const Communicator& comm);

}  // namespace fundal::mpi
