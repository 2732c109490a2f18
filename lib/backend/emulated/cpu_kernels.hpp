// The GPU's own kernels, run one thread after another.
#pragma once

#include <cstddef>

#include "kernels/fill_kernel.hpp"
#include "kernels/run_kernel.hpp"
#include "kernels/transpose/tile_plan.hpp"

namespace fundal {

void emulate_runs(const RunPlan& plan, std::byte* dst, const std::byte* src);
void emulate_run_block(const RunPlan& plan, std::byte* dst, const std::byte* src, int block);
void emulate_tiles(const TilePlan& plan, std::byte* dst, const std::byte* src);
void emulate_fill(const FillPlan& plan, std::byte* dst);

}  // namespace fundal
