// Launching the kernels, on the current device. `most_blocks` caps the grid; the blocks then loop.
#pragma once

#include "backend/gpu/vendor.hpp"

#include "backend/backend.hpp"

namespace fundal {

struct Grid {
  GPU(Stream_t) stream;
  int most_blocks;
};

// Kernels otherwise load at their first launch, which takes milliseconds and device memory that may be gone by then.
vendor::Status load_kernels();

vendor::Status launch_runs(Grid grid, const RunPlan& plan, std::byte* dst, const std::byte* src);
vendor::Status launch_tiles(Grid grid, const TilePlan& plan, std::byte* dst, const std::byte* src);
vendor::Status launch_fill(Grid grid, const FillPlan& plan, std::byte* dst);
vendor::Status launch_batch(Grid grid, const BatchJob* jobs, int count, int blocks);

}  // namespace fundal
