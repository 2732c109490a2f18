// Parts of an array whose first three axes have ghost cells at both ends.
#pragma once

#include "support/resources.hpp"

namespace bench {

constexpr int64_t kGhostLayers = 3;

inline fundal_view interior(fundal_view array, int64_t ghosts = kGhostLayers) {
  for (int k = 0; k < 3; ++k) array = support::section(array, k, ghosts, array.extent[k] - 2 * ghosts);
  return array;
}

// As many layers as there are ghosts, from index `first` along an axis, and the interior along the other two.
inline fundal_view layers(const fundal_view& array, int axis, int64_t first, int64_t ghosts = kGhostLayers) {
  return support::section(interior(array, ghosts), axis, first - ghosts, ghosts);
}

}  // namespace bench
