#include <cuda_runtime.h>
#include <fundal_heap.h>

#include <bit>
#include <stdexcept>

#include "kernels.hpp"

namespace user {
namespace {

using Counter = unsigned long long;
constexpr int kThreads = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__device__ int64_t thread_number() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void fill_kernel(unsigned char* bytes, int64_t count, int value) {
  for (const long long start = clock64(); clock64() - start < 5'000'000;) {
  }
  for (int64_t k = thread_number(); k < count; k += gridDim.x * blockDim.x) bytes[k] = value;
}

__global__ void count_kernel(Counter* total, const unsigned char* bytes, int64_t count, int value) {
  // From the end, which a copy that is still under way reaches last.
  if (thread_number() < count && bytes[count - 1 - thread_number()] != value) atomicAdd(total, 1);
}

__global__ void churn_kernel(Counter* spoilt, fundal_heap heap, int rounds) {
  const auto mark = static_cast<int>(thread_number());
  for (int round = 0; round < rounds; ++round) {
    const int words = 1 + (mark * 31 + round * 17) % 1200;
    auto* const block = static_cast<volatile int*>(fundal_heap_alloc(heap, words * sizeof(int)));
    if (block == nullptr) continue;
    for (int k = 0; k < words; k += 16) block[k] = mark;
    __threadfence();
    for (int k = 0; k < words; k += 16) {
      if (block[k] != mark) atomicAdd(spoilt, 1);
    }
    fundal_heap_free(heap, const_cast<int*>(block));
  }
}

__global__ void drain_kernel(Counter* granted, fundal_heap heap, int bytes) {
  if (fundal_heap_alloc(heap, bytes) != nullptr) atomicAdd(granted, 1);
}

template <class... Parameters, class... Arguments>
int64_t counted(void (*kernel)(Counter*, Parameters...), int64_t threads, void* stream, Arguments... arguments) {
  // Made once, since allocating would wait for the device and hide what these tests look for.
  thread_local auto* const total = static_cast<Counter*>(allocate(sizeof(Counter), true));
  *total = 0;
  kernel<<<(threads + kThreads - 1) / kThreads, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(total, arguments...);
  check(cudaGetLastError());
  sync(stream);
  return static_cast<int64_t>(*total);
}

}  // namespace

void* per_thread_stream() { return cudaStreamPerThread; }

void* create_non_blocking_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void destroy_stream(void* stream) { check(cudaStreamDestroy(static_cast<cudaStream_t>(stream))); }
void sync(void* stream) { check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream))); }

void* allocate(std::size_t bytes, bool pinned) {
  void* block = nullptr;
  check(pinned ? cudaMallocHost(&block, bytes) : cudaMalloc(&block, bytes));
  return block;
}

void release(void* block, bool pinned) { check(pinned ? cudaFreeHost(block) : cudaFree(block)); }

void fill_slowly(void* bytes, int64_t count, int value, void* stream) {
  fill_kernel<<<32, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<unsigned char*>(bytes), count, value);
  check(cudaGetLastError());
}

int64_t count_other_than(const void* bytes, int64_t count, int value, void* stream) {
  return counted(count_kernel, count, stream, static_cast<const unsigned char*>(bytes), count, value);
}

IpcHandle export_memory(void* slab) {
  cudaIpcMemHandle_t handle{};
  check(cudaIpcGetMemHandle(&handle, slab));
  return std::bit_cast<IpcHandle>(handle);
}

void* import_memory(const IpcHandle& handle) {
  void* memory = nullptr;
  check(cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle), cudaIpcMemLazyEnablePeerAccess));
  return memory;
}

int64_t churn_heap(fundal_heap heap, int threads, int rounds) {
  return counted(churn_kernel, threads, nullptr, heap, rounds);
}

int64_t drain_heap(fundal_heap heap, int threads, int bytes) {
  return counted(drain_kernel, threads, nullptr, heap, bytes);
}

}  // namespace user
