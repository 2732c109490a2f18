// Finding out which ranks of a node can really read each other's device memory.
#pragma once

#include "comm/transport/direct.hpp"

namespace fundal::mpi {

// Collective. Both ends of a link get the same answer. Ranks that it leaves out have Link::none.
std::map<int, Direct::Link> try_links(Comm& comm, int device, Signals& signals);

}  // namespace fundal::mpi
