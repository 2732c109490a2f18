#include "backend/gpu/vendor.hpp"

#include <fundal_heap.h>

#include <stdexcept>

#include "vendor_calls.hpp"

#ifndef FUNDAL_HIP
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scatter.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#endif

namespace bench {
namespace {

constexpr unsigned kThreads = 256;

__global__ void increment_kernel(unsigned char* bytes, std::size_t count, int rounds) {
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= count) return;
  float busy = bytes[index];
  for (int round = 0; round < rounds; ++round) busy = busy * 0.5F + 1;
  bytes[index] += busy >= 0 ? 1 : 0;
}

__global__ void allocate_kernel(fundal_heap heap, void** blocks, const int* sizes, unsigned threads) {
  const unsigned index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= threads) return;
  const auto bytes = static_cast<std::size_t>(sizes[index]);
  blocks[index] = heap != nullptr ? fundal_heap_alloc(heap, bytes) : malloc(bytes);
}

__global__ void free_kernel(fundal_heap heap, void** blocks, unsigned threads) {
  const unsigned index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= threads) return;
  if (heap != nullptr) {
    fundal_heap_free(heap, blocks[index]);
  } else {
    free(blocks[index]);
  }
}

__global__ void add_kernel(double* dst, const double* src, const int* positions, unsigned count) {
  const unsigned index = blockIdx.x * kThreads + threadIdx.x;
  if (index < count) atomicAdd(dst + positions[index], src[index]);
}

template <bool kIndexFirst, int kAxis>
__global__ void ghost_kernel(BlockMesh mesh) {
  constexpr unsigned kSide = BlockMesh::kSide;
  constexpr unsigned kGhosts = BlockMesh::kGhosts;
  unsigned rest = blockIdx.x * kThreads + threadIdx.x;
  const auto digit = [&](unsigned base) {
    const unsigned value = rest % base;
    rest /= base;
    return value;
  };
  unsigned block = kIndexFirst ? digit(BlockMesh::kBlocks) : 0;
  int64_t offset = 0;
  bool is_high = false;
  for (int k = 0; k < 3; ++k) {
    const unsigned index = digit(k == kAxis ? 2 * kGhosts : kSide);
    if (k == kAxis) is_high = index >= kGhosts;
    offset += (k != kAxis ? index + kGhosts : is_high ? index + kSide : index) * mesh.strides[k];
  }
  offset += digit(BlockMesh::kVariables) * mesh.strides[3];
  if (!kIndexFirst) block = rest;
  const int neighbour = mesh.neighbours[(2 * kAxis + (is_high ? 1 : 0)) * BlockMesh::kBlocks + block];
  const int64_t across = (is_high ? -1 : 1) * int64_t{kSide} * mesh.strides[kAxis];
  mesh.values[offset + block * mesh.strides[4]] = mesh.values[offset + across + neighbour * mesh.strides[4]];
}

__global__ void smooth_kernel(double* dst, const double* src, int side) {
  constexpr int kGhosts = BlockMesh::kGhosts;
  const int row = side + 2 * kGhosts;
  const int plane = row * row;
  int64_t rest = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  int64_t offset = 0;
  int64_t stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    offset += (rest % side + kGhosts) * stride;
    rest /= side;
    stride *= row;
  }
  if (rest >= BlockMesh::kVariables) return;
  offset += rest * stride;
  const double* const centre = src + offset;
  double total = 0;
  for (int far = 1; far <= kGhosts; ++far) {
    total += centre[-far] + centre[far] + centre[-far * row] + centre[far * row] + centre[-far * plane] +
             centre[far * plane];
  }
  dst[offset] = total / (6 * kGhosts);
}

void check(fundal::vendor::Status status) {
  if (status != GPU(Success))
    throw std::runtime_error(std::string("a baseline failed: ") + GPU(GetErrorString)(status));
}

GPU(Stream_t) on(void* stream) { return static_cast<GPU(Stream_t)>(stream); }
unsigned blocks_for(std::size_t threads) { return static_cast<unsigned>((threads + kThreads - 1) / kThreads); }

class Calls final : public VendorCalls {
  void copy_blocking(void* dst, const void* src, std::size_t bytes) override {
    check(GPU(Memcpy)(dst, src, bytes, GPU(MemcpyDefault)));
  }

  void copy_and_wait(void* dst, const void* src, std::size_t bytes) override {
    copy_blocking(dst, src, bytes);
    check(GPU(StreamSynchronize)(nullptr));
  }

  void copy_rows_and_wait(Box dst, Box src, BoxSize size) override {
    check(
        GPU(Memcpy2D)(dst.data, dst.row_pitch, src.data, src.row_pitch, size.row_bytes, size.rows, GPU(MemcpyDefault)));
    check(GPU(StreamSynchronize)(nullptr));
  }

  void copy(void* dst, const void* src, std::size_t bytes, void* stream) override {
    check(GPU(MemcpyAsync)(dst, src, bytes, GPU(MemcpyDefault), on(stream)));
  }

  void copy_box(Box dst, Box src, BoxSize size, void* stream) override {
    GPU(Memcpy3DParms) parameters{};
    parameters.dstPtr = {dst.data, dst.row_pitch, dst.row_pitch, dst.rows_per_plane};
    parameters.srcPtr = {src.data, src.row_pitch, src.row_pitch, src.rows_per_plane};
    parameters.extent = {size.row_bytes, size.rows, size.planes};
    parameters.kind = GPU(MemcpyDeviceToDevice);
    check(GPU(Memcpy3DAsync)(&parameters, on(stream)));
  }

  void set_bytes(void* dst, int value, std::size_t bytes, void* stream) override {
    check(GPU(MemsetAsync)(dst, value, bytes, on(stream)));
  }

  void* allocate(std::size_t bytes) override {
    void* block = nullptr;
    check(GPU(Malloc)(&block, bytes));
    return block;
  }

  void release(void* block) override { check(GPU(Free)(block)); }

  void allocate_and_release(std::size_t bytes, void* stream) override {
    void* block = nullptr;
    check(GPU(MallocAsync)(&block, bytes, on(stream)));
    check(GPU(FreeAsync)(block, on(stream)));
  }

#ifdef FUNDAL_HIP
  bool has_peers() override { return false; }
  double reduce(int, const double*, int, void*) override { throw std::logic_error("CUB needs CUDA"); }
  void gather(double*, const double*, const int*, int, void*) override { throw std::logic_error("Thrust needs CUDA"); }
  void scatter(double*, const double*, const int*, int, void*) override { throw std::logic_error("Thrust needs CUDA"); }
  void sort(int*, int*, const int*, const int*, int, int, void*) override { throw std::logic_error("CUB needs CUDA"); }
  int select(int*, const int*, int, void*) override { throw std::logic_error("CUB needs CUDA"); }
#else
  bool has_peers() override { return true; }

  void sort(int* sorted_keys, int* sorted_values, const int* keys, const int* values, int count, int bits,
            void* stream) override {
    std::size_t bytes = 128 << 20;
    static void* const space = allocate(bytes);
    check(cub::DeviceRadixSort::SortPairs(space, bytes, keys, sorted_keys, values, sorted_values, count, 0, bits,
                                          on(stream)));
  }

  int select(int* positions, const int* mask, int count, void* stream) override {
    std::size_t bytes = 16 << 20;
    static void* const space = allocate(bytes);
    static int* selected = nullptr;
    if (selected == nullptr) check(cudaMallocHost(&selected, sizeof(int)));
    check(cub::DeviceSelect::Flagged(space, bytes, thrust::counting_iterator<int>(0), mask, positions, selected, count,
                                     on(stream)));
    check(cudaStreamSynchronize(on(stream)));
    return *selected;
  }

  // At its best: the work space is kept, and the result goes straight to pinned memory.
  double reduce(int reduction, const double* values, int count, void* stream) override {
    std::size_t bytes = 1 << 20;
    static void* const space = allocate(bytes);
    static double* result = nullptr;
    if (result == nullptr) check(cudaMallocHost(&result, sizeof(double)));
    check(reduction == FUNDAL_REDUCE_SUM ? cub::DeviceReduce::Sum(space, bytes, values, result, count, on(stream))
                                         : cub::DeviceReduce::Max(space, bytes, values, result, count, on(stream)));
    check(cudaStreamSynchronize(on(stream)));
    return *result;
  }

  void gather(double* dst, const double* src, const int* positions, int count, void* stream) override {
    thrust::gather(thrust::cuda::par_nosync.on(on(stream)), positions, positions + count, src, dst);
  }

  void scatter(double* dst, const double* src, const int* positions, int count, void* stream) override {
    thrust::scatter(thrust::cuda::par_nosync.on(on(stream)), src, src + count, positions, dst);
  }
#endif

  void add_atomically(double* dst, const double* src, const int* positions, int count, void* stream) override {
    add_kernel<<<blocks_for(count), kThreads, 0, on(stream)>>>(dst, src, positions, count);
    check(GPU(GetLastError)());
  }

  void increment(void* bytes, std::size_t count, int rounds, void* stream) override {
    increment_kernel<<<blocks_for(count), kThreads, 0, on(stream)>>>(static_cast<unsigned char*>(bytes), count, rounds);
    check(GPU(GetLastError)());
  }

  void fill_ghost_cells(const BlockMesh& mesh, void* stream) override {
    using Mesh = BlockMesh;
    const unsigned blocks =
        blocks_for(2 * Mesh::kGhosts * Mesh::kSide * Mesh::kSide * Mesh::kVariables * Mesh::kBlocks);
    const auto launch = [&](auto* kernel) { kernel<<<blocks, kThreads, 0, on(stream)>>>(mesh); };
    const bool index_first = mesh.strides[4] == 1;
    launch(index_first ? ghost_kernel<true, 0> : ghost_kernel<false, 0>);
    launch(index_first ? ghost_kernel<true, 1> : ghost_kernel<false, 1>);
    launch(index_first ? ghost_kernel<true, 2> : ghost_kernel<false, 2>);
    check(GPU(GetLastError)());
  }

  void smooth(double* dst, const double* src, int side, void* stream) override {
    const unsigned blocks = blocks_for(std::size_t{BlockMesh::kVariables} * side * side * side);
    smooth_kernel<<<blocks, kThreads, 0, on(stream)>>>(dst, src, side);
    check(GPU(GetLastError)());
  }

  bool size_own_heap([[maybe_unused]] std::size_t bytes) override {
#ifdef FUNDAL_HIP
    return false;  // HIP 5 has no such limit to set
#else
    return cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes) == cudaSuccess;
#endif
  }

  void allocate_in_kernel(fundal_heap heap, void** blocks, const int* sizes, int threads, void* stream) override {
    allocate_kernel<<<blocks_for(threads), kThreads, 0, on(stream)>>>(heap, blocks, sizes, threads);
    check(GPU(GetLastError)());
  }

  void free_in_kernel(fundal_heap heap, void** blocks, int threads, void* stream) override {
    free_kernel<<<blocks_for(threads), kThreads, 0, on(stream)>>>(heap, blocks, threads);
    check(GPU(GetLastError)());
  }
};

}  // namespace
}  // namespace bench

extern "C" bench::VendorCalls* fundal_bench_vendor_calls() {
  static bench::Calls calls;
  return &calls;
}
