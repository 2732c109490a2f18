/* Allocation inside CUDA and HIP kernels, from a heap made by fundal_heap_create. On the host back end, host threads
 * make the same two calls. fundal_heap.F90 is the same algorithm for OpenMP and OpenACC loops; they can share a heap.
 *
 *   void* fundal_heap_alloc(fundal_heap heap, size_t bytes);   null if there is no room; aligned to 64 bytes
 *   void fundal_heap_free(fundal_heap heap, void* ptr);        from any thread or later kernel; null is accepted
 *
 * The heap is a row of 64-byte granules with a bit for each. A request starts looking where the previous one ended,
 * claims a clear stretch with atomic ORs, and withdraws if another thread set one of those bits first. No thread waits
 * for another, and each gives up after one lap, so exhaustion cannot hang. In a nearly full heap, a request can fail
 * because it lost a race for the last gap.
 */
#ifndef FUNDAL_HEAP_H
#define FUNDAL_HEAP_H

#include "fundal.h"

enum { FUNDAL_HEAP_GRANULE = 64 };

/* Followed by the bits, by each block's length in granules at the index of its first one, and by the granules. */
struct fundal_heap_state {
  int64_t granules;
  int64_t lengths_offset; /* in bytes from the start of this struct */
  int64_t data_offset;
  int64_t cursor; /* this and the next two count granules */
  int64_t used;
  int64_t peak;
  int64_t failed_requests;
  int64_t bad_frees;
};

#if defined(__CUDACC__) || defined(__HIPCC__)
#define FUNDAL_HEAP_FN static __host__ __device__ inline
#else
#define FUNDAL_HEAP_FN static inline
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define FUNDAL_HEAP_LOAD(word) (*(volatile int64_t*)(word))
#define FUNDAL_HEAP_ATOMIC(on_gpu, on_cpu, word, value) \
  ((int64_t)on_gpu((unsigned long long*)(word), (unsigned long long)(value)))
#define FUNDAL_HEAP_SWAP(length, value) atomicExch(length, value)
#define FUNDAL_HEAP_FENCE() __threadfence()
#else
#define FUNDAL_HEAP_LOAD(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define FUNDAL_HEAP_ATOMIC(on_gpu, on_cpu, word, value) on_cpu(word, value, __ATOMIC_ACQ_REL)
#define FUNDAL_HEAP_SWAP(length, value) __atomic_exchange_n(length, value, __ATOMIC_ACQ_REL)
#define FUNDAL_HEAP_FENCE() ((void)0)
#endif

/* ---- Not part of the interface: the names that end in an underscore ---- */

FUNDAL_HEAP_FN int64_t fundal_heap_add_(int64_t* word, int64_t value) {
  return FUNDAL_HEAP_ATOMIC(atomicAdd, __atomic_fetch_add, word, value);
}

FUNDAL_HEAP_FN void fundal_heap_raise_(int64_t* word, int64_t value) {
  int64_t seen = FUNDAL_HEAP_LOAD(word);
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  if (seen < value) atomicMax((unsigned long long*)word, (unsigned long long)value);
#else
  while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

FUNDAL_HEAP_FN int64_t* fundal_heap_bits_(fundal_heap heap, int64_t granule) {
  return (int64_t*)(heap + 1) + granule / 64;
}

FUNDAL_HEAP_FN int32_t* fundal_heap_length_(fundal_heap heap, int64_t granule) {
  return (int32_t*)heap + heap->lengths_offset / 4 + granule;
}

/* The bits of the granules from `first` up to `end`, as far as they share a word with `first`. */
FUNDAL_HEAP_FN int64_t fundal_heap_mask_(int64_t first, int64_t end) {
  const uint64_t run = end - first >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << (end - first)) - 1;
  return (int64_t)(run << (first % 64));
}

FUNDAL_HEAP_FN void fundal_heap_clear_(fundal_heap heap, int64_t first, int64_t end) {
  for (int64_t at = first; at < end; at = (at | 63) + 1) {
    (void)FUNDAL_HEAP_ATOMIC(atomicAnd, __atomic_fetch_and, fundal_heap_bits_(heap, at), ~fundal_heap_mask_(at, end));
  }
}

/* Claims the granules from `first` up to `end` and returns 0, or returns the next granule that is worth trying. */
FUNDAL_HEAP_FN int64_t fundal_heap_claim_(fundal_heap heap, int64_t first, int64_t end) {
  for (int64_t at = first; at < end; at = (at | 63) + 1) {
    int64_t* const word = fundal_heap_bits_(heap, at);
    const int64_t mask = fundal_heap_mask_(at, end);
    int64_t taken = FUNDAL_HEAP_LOAD(word);
    if ((taken & mask) == 0) {
      taken = FUNDAL_HEAP_ATOMIC(atomicOr, __atomic_fetch_or, word, mask);
      if ((taken & mask) == 0) continue;
      (void)FUNDAL_HEAP_ATOMIC(atomicAnd, __atomic_fetch_and, word, ~(mask & ~taken));
    }
    fundal_heap_clear_(heap, first, at);

    /* Past the last granule in the way, and the taken ones that follow it in this word. */
    int bit = 63;
    while (((uint64_t)(taken & mask) >> bit & 1U) == 0) --bit;
    if (taken == -1) bit = 63;
    while (bit < 63 && ((uint64_t)taken >> (bit + 1) & 1U) != 0) ++bit;
    return at - at % 64 + bit + 1;
  }
  return 0;
}

/* ---- The interface ---- */

FUNDAL_HEAP_FN void* fundal_heap_alloc(fundal_heap heap, size_t bytes) {
  const int64_t granules = heap->granules;
  const int64_t count = bytes == 0 ? 1 : (int64_t)((bytes - 1) / FUNDAL_HEAP_GRANULE) + 1;
  if (count <= INT32_MAX && count <= granules - FUNDAL_HEAP_LOAD(&heap->used)) {
    int64_t first = (int64_t)((uint64_t)fundal_heap_add_(&heap->cursor, count) % (uint64_t)granules);
    for (int64_t searched = 0; searched <= granules + count;) {
      const int64_t next = first + count > granules ? granules : fundal_heap_claim_(heap, first, first + count);
      if (next == 0) {
        (void)FUNDAL_HEAP_SWAP(fundal_heap_length_(heap, first), (int32_t)count);
        fundal_heap_raise_(&heap->peak, fundal_heap_add_(&heap->used, count) + count);
        FUNDAL_HEAP_FENCE();
        return (char*)heap + heap->data_offset + first * FUNDAL_HEAP_GRANULE;
      }
      searched += next - first;
      first = next < granules ? next : 0;
    }
  }
  (void)fundal_heap_add_(&heap->failed_requests, 1);
  return NULL;
}

FUNDAL_HEAP_FN void fundal_heap_free(fundal_heap heap, void* ptr) {
  if (ptr == NULL) return;
  const int64_t offset = (int64_t)((uintptr_t)ptr - (uintptr_t)heap) - heap->data_offset;
  const int64_t first = offset / FUNDAL_HEAP_GRANULE;
  int64_t count = 0;
  if (offset >= 0 && offset % FUNDAL_HEAP_GRANULE == 0 && first < heap->granules) {
    count = FUNDAL_HEAP_SWAP(fundal_heap_length_(heap, first), 0);
  }
  if (count == 0) {
    (void)fundal_heap_add_(&heap->bad_frees, 1);
    return;
  }
  (void)fundal_heap_add_(&heap->used, -count);
  FUNDAL_HEAP_FENCE(); /* this owner's writes must land before the next owner's */
  fundal_heap_clear_(heap, first, first + count);
}

#undef FUNDAL_HEAP_FN
#undef FUNDAL_HEAP_LOAD
#undef FUNDAL_HEAP_ATOMIC
#undef FUNDAL_HEAP_SWAP
#undef FUNDAL_HEAP_FENCE

#endif
