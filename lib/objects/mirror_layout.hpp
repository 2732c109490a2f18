// Where a mirror's components go on the device. Memory that many pointers share has one place, and travels once.
#pragma once

#include <vector>

#include "objects/mirror_graph.hpp"

namespace fundal {

struct PlacedPiece : Piece {
  int64_t offset = 0;             // of span.begin, in the block of components
  bool overlaps_earlier = false;  // as strided pieces can
};

struct MirrorLayout {
  std::vector<PlacedPiece> pieces;  // in address order; none lies inside the mirrored array
  int64_t bytes = 0;

  // For an address in one of the pieces.
  [[nodiscard]] int64_t offset_of(int64_t address) const;
};

// Pieces that overlap on the host overlap in the same way on the device, so that aliases stay aliases.
MirrorLayout lay_out_components(MirrorGraph& graph);

}  // namespace fundal
