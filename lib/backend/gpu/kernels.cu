// The kernels' entry points. Their bodies are in lib/layout, where the emulated back end finds them too.
#include "backend/gpu/kernels.hpp"

#include "kernels/fill_kernel.hpp"
#include "kernels/run_kernel.hpp"
#include "kernels/transpose/tile_store.hpp"

namespace fundal {
namespace {

__device__ int thread_number() { return static_cast<int>(threadIdx.x); }
__device__ int first_block() { return static_cast<int>(blockIdx.x); }
__device__ int grid_blocks() { return static_cast<int>(gridDim.x); }

template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    run_kernel(const FUNDAL_IN_PLACE RunPlan plan, std::byte* dst, const std::byte* src) {
  for (int block = first_block(); block < plan.blocks; block += grid_blocks()) {
    copy_runs<Word>(plan, dst, src, block, thread_number());
  }
}

struct FetchChunk {
  __device__ void operator()(std::byte* to, const std::byte* from, int bytes) const {
    vendor::fetch_chunk(to, from, bytes);
  }
};

template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    tile_kernel(const FUNDAL_IN_PLACE TilePlan plan, std::byte* dst, const std::byte* src) {
  extern __shared__ __attribute__((aligned(128))) Chunk shared[];
  const TileBuffer buffer(plan, reinterpret_cast<std::byte*>(shared));
  for (int tile = first_block(); tile < plan.tiles; tile += grid_blocks()) {
    if (tile != first_block()) __syncthreads();
    prepare_tile<Word>(plan, buffer, dst, src, tile, thread_number());
    __syncthreads();
    load_tile(plan, buffer, src, thread_number(), FetchChunk{});
    vendor::wait_for_chunks();
    __syncthreads();
    store_tile<Word>(plan, buffer, dst, thread_number());
  }
}

__global__ void __launch_bounds__(kBlockThreads) fill_kernel(const FUNDAL_IN_PLACE FillPlan plan, std::byte* dst) {
  for (int block = first_block(); block < plan.blocks; block += grid_blocks()) {
    fill_chunks(plan, dst, block, thread_number());
  }
}

__global__ void __launch_bounds__(kBlockThreads) batch_kernel(const BatchJob* jobs, int count, int blocks) {
  for (int block = first_block(); block < blocks; block += grid_blocks()) {
    const BatchJob& job = job_of_block(jobs, count, block);
    const auto run = [&](auto word) {
      copy_runs<decltype(word)>(job.plan, job.dst, job.src, block - job.first_block, thread_number());
    };
    FUNDAL_WITH_WORD(job.plan.word, run)
  }
}

// Not the <<< >>> form, whose status must be fished out of the last-error slot, where the program's own errors wait.
template <class... Args>
vendor::Status launch(void (*kernel)(Args...), Grid grid, int blocks, int shared_bytes,
                      const std::type_identity_t<Args>&... arguments) {
  void* addresses[] = {const_cast<Args*>(&arguments)...};
  return GPU(LaunchKernel)(reinterpret_cast<const void*>(kernel),
                           dim3(static_cast<unsigned>(std::min(blocks, grid.most_blocks))), dim3(kBlockThreads),
                           addresses, static_cast<std::size_t>(shared_bytes), grid.stream);
}

}  // namespace

vendor::Status load_kernels() {
  vendor::Status status = GPU(Success);
  const auto load = [&](auto* kernel) {
    GPU(FuncAttributes) attributes{};
    if (status == GPU(Success)) status = GPU(FuncGetAttributes)(&attributes, reinterpret_cast<const void*>(kernel));
  };
  const auto load_for = [&](auto word) {
    load(run_kernel<decltype(word)>);
    load(tile_kernel<decltype(word)>);
  };
  for (int size = 1; size <= kChunkBytes; size *= 2) {
    FUNDAL_WITH_WORD(size, load_for)
  }
  load(fill_kernel);
  load(batch_kernel);
  return status;
}

vendor::Status launch_runs(Grid grid, const RunPlan& plan, std::byte* dst, const std::byte* src) {
  vendor::Status status{};
  const auto start = [&](auto word) {
    status = launch(run_kernel<decltype(word)>, grid, plan.blocks, 0, plan, dst, src);
  };
  FUNDAL_WITH_WORD(plan.word, start)
  return status;
}

vendor::Status launch_tiles(Grid grid, const TilePlan& plan, std::byte* dst, const std::byte* src) {
  vendor::Status status{};
  const auto start = [&](auto word) {
    status = launch(tile_kernel<decltype(word)>, grid, plan.tiles, plan.buffer_bytes, plan, dst, src);
  };
  FUNDAL_WITH_WORD(plan.word, start)
  return status;
}

vendor::Status launch_fill(Grid grid, const FillPlan& plan, std::byte* dst) {
  return launch(fill_kernel, grid, plan.blocks, 0, plan, dst);
}

vendor::Status launch_batch(Grid grid, const BatchJob* jobs, int count, int blocks) {
  return launch(batch_kernel, grid, blocks, 0, jobs, count, blocks);
}

}  // namespace fundal
