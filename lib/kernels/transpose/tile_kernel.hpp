// The tile kernel, for copies that change the fastest axis. A block moves one tile; tile_plan.hpp has a drawing.
#pragma once

#include "kernels/transpose/tile_store.hpp"

namespace fundal {

struct TileKernel {
  TilePlan plan;
  std::byte* dst;
  const std::byte* src;

  static constexpr bool kStartsEarly = true;
  static constexpr int kForms = kCopyForms;
  [[nodiscard]] int form() const { return plan.form; }
  [[nodiscard]] int blocks() const { return plan.tiles; }
  [[nodiscard]] int shared_bytes() const { return plan.buffer_bytes; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int tile) const {
    using Form = CopyFormAt<kForm>;
    std::byte* const to = Form::planned_dst(block.reach(dst));
    const std::byte* const from = Form::planned_src(block.reach(src));
    const TileBuffer buffer(plan, block.shared());

    block.each_thread([&](int thread) { prepare_tile<typename Form::Word>(plan, buffer, to, from, tile, thread); });
    block.barrier();
    block.await_earlier_work();
    block.each_thread([&](int thread) { load_tile<Form>(plan, buffer, from, thread, block); });
    block.wait_for_chunks();
    block.barrier();
    block.each_thread([&](int thread) { store_tile<Form>(plan, buffer, to, thread); });
  }
};

}  // namespace fundal
