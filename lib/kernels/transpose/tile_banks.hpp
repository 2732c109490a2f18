// Keeping a tile's columns off each other's shared-memory banks.
#pragma once

#include "kernels/transpose/tile_plan.hpp"

namespace fundal {

struct ReadCost {
  double total;         // to compare plans for the same tile by
  bool is_good_enough;  // fewer conflicts would not make the kernel faster
};

inline bool is_interleaved(const TilePlan& plan) { return plan.chunks_together.value() < plan.dst.chunks.value(); }

// Sets the swizzle with which a sample of the tile's warps reads most cheaply.
ReadCost choose_swizzle(TilePlan& plan, const std::byte* dst, const std::byte* src, int warp_threads);

}  // namespace fundal
