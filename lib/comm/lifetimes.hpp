// When a Comm begins and ends: Comm::of, the program's MPI_Comm_free, and MPI_Finalize.
//
// Ranks may free communicators in different orders, and threads create them so. Therefore no ending waits for other
// ranks, but for the last, in MPI_Finalize, which serves them all at once.
#pragma once

#include "comm/post.hpp"

namespace fundal::mpi {

// Frees the duplicate once no rank has a message left on it.
void drain_in_background(std::unique_ptr<Post> post);

}  // namespace fundal::mpi
