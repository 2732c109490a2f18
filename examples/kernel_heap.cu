// One thread allocates an array inside the kernel, and the block's 128 threads share it.
#include <fundal_heap.h>

#include <cstdio>

constexpr int kThreads = 128;

__global__ void work(fundal_heap heap, int* a) {
  __shared__ int* b;
  const int i = static_cast<int>(threadIdx.x);
  if (i == 0) b = static_cast<int*>(fundal_heap_alloc(heap, kThreads * sizeof(int)));
  __syncthreads();
  if (b == nullptr) return;
  b[i] = i + 1;
  a[i] = b[i];
  __syncthreads();
  if (i == 0) fundal_heap_free(heap, b);
}

int main() {
  int a[kThreads] = {};
  void* a_dev = nullptr;
  fundal_heap heap = nullptr;
  fundal_heap_stats stats = FUNDAL_HEAP_STATS_INIT;
  bool failed = fundal_alloc(&a_dev, sizeof a, nullptr) || fundal_heap_create(&heap, 1 << 20, nullptr);
  if (!failed) work<<<1, kThreads>>>(heap, static_cast<int*>(a_dev));
  failed = failed || fundal_memcpy(a, a_dev, sizeof a, nullptr) || fundal_heap_get_stats(heap, &stats) ||
           fundal_heap_destroy(heap) || fundal_free(a_dev);
  if (failed) std::puts(fundal_last_error());

  for (int i = 0; i < kThreads; ++i) failed = failed || a[i] != i + 1;
  return failed || stats.bytes != 0 || stats.peak_bytes != sizeof a;
}
