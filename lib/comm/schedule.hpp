// The order of a rank's packing and unpacking, for arrays at given addresses.
#pragma once

#include "comm/links.hpp"
#include "comm/work.hpp"

namespace fundal::mpi {

// Peers whose messages are packed, or unpacked, together. Small messages share a stage and so a launch. A large one has
// its own, and travels while the next is packed or the last is unpacked. On the direct route packing is the journey, so
// those peers gain nothing from stages of their own.
using Stage = std::vector<int>;

// These do not depend on addresses. There is at least one of each, and the last also has what stays on this rank.
struct Stages {
  std::vector<Stage> sending;
  std::vector<Stage> receiving;

  Stages(const Communicator& comm, const Layout& layout, const Links& links);
};

// The work of each stage.
struct Schedule {
  std::vector<Work> packing;
  std::vector<Work> unpacking;

  Schedule(int rank, const Pattern& pattern, const Layout& layout, const Stages& stages, Links& links);
};

}  // namespace fundal::mpi
