#include "backend/emulated/cpu_kernels.hpp"

#include <vector>

#include "kernels/transpose/tile_store.hpp"

namespace fundal {
namespace {

template <class Step>
void for_each_thread(Step step) {
  for (int thread = 0; thread < kBlockThreads; ++thread) step(thread);
}

// Like the GPU's, it overwrites the whole chunk.
void fetch_chunk(std::byte* to, const std::byte* from, int bytes) {
  std::memset(to, 0, kChunkBytes);
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

}  // namespace

void emulate_runs(const RunPlan& plan, std::byte* dst, const std::byte* src) {
  for (int block = 0; block < plan.blocks; ++block) emulate_run_block(plan, dst, src, block);
}

void emulate_run_block(const RunPlan& plan, std::byte* dst, const std::byte* src, int block) {
  const int threads = std::min(kBlockThreads, plan.words - block * kRunWordsPerBlock);
  const auto run = [&]<class Word>(Word) {
    for (int thread = 0; thread < threads; ++thread) copy_runs<Word>(plan, dst, src, block, thread);
  };
  FUNDAL_WITH_WORD(plan.word, run)
}

void emulate_tiles(const TilePlan& plan, std::byte* dst, const std::byte* src) {
  std::vector<Chunk> shared(static_cast<std::size_t>(ceil_div(plan.buffer_bytes, kChunkBytes)));
  const TileBuffer buffer(plan, reinterpret_cast<std::byte*>(shared.data()));
  const auto run = [&]<class Word>(Word) {
    for (int tile = 0; tile < plan.tiles; ++tile) {
      for_each_thread([&](int thread) { prepare_tile<Word>(plan, buffer, dst, src, tile, thread); });
      for_each_thread([&](int thread) { load_tile(plan, buffer, src, thread, fetch_chunk); });
      for_each_thread([&](int thread) { store_tile<Word>(plan, buffer, dst, thread); });
    }
  };
  FUNDAL_WITH_WORD(plan.word, run)
}

void emulate_fill(const FillPlan& plan, std::byte* dst) {
  for (int block = 0; block < plan.blocks; ++block) {
    for_each_thread([&](int thread) { fill_chunks(plan, dst, block, thread); });
  }
}

}  // namespace fundal
