/** @file
 * Allocation inside CUDA and HIP kernels, from a heap made by fundal_heap_create. On the host back end, host threads
 * make the same two calls: fundal_heap_alloc and fundal_heap_free, at the end of this file. fundal_heap.F90 is the same
 * algorithm for OpenMP and OpenACC loops; they can share a heap.
 *
 * The heap is a row of 64-byte granules with a bit for each. A request claims a clear stretch with atomic ORs, and
 * withdraws if another thread set one of those bits first. No thread waits for another.
 *
 * Each size class has a mark below which nothing of its size is thought to fit. Requests start there and move it up,
 * and frees move it down, so blocks pack towards the start of the heap. After a fixed number of tries a request goes on
 * from the cursor, which is the end of the highest block, and gives up after one lap, so exhaustion cannot hang. In a
 * nearly full heap, a request can fail because it lost a race for the last gap.
 */
#ifndef FUNDAL_HEAP_H
#define FUNDAL_HEAP_H

#ifdef __HIPCC__
#include <hip/hip_runtime.h> /* which hipcc, unlike nvcc, does not include by itself */
#endif

#include "fundal.h"

enum { FUNDAL_HEAP_GRANULE = 64 };

/* Not part of the interface, like all names that end in an underscore. Class c has 4^c granules or more. */
#define FUNDAL_HEAP_CLASSES_ 12
#define FUNDAL_HEAP_TRIES_ 64
#define FUNDAL_HEAP_REACH_ 256 /* how many granules a free looks to each side */

/* Followed by the bits, by each block's length in granules at the index of its first one, by the marks, and at once by
 * the granules. */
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
#define FUNDAL_HEAP_LEADING_ZEROS(word) __clzll((long long)(word))
#else
#define FUNDAL_HEAP_LOAD(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define FUNDAL_HEAP_ATOMIC(on_gpu, on_cpu, word, value) on_cpu(word, value, __ATOMIC_ACQ_REL)
#define FUNDAL_HEAP_SWAP(length, value) __atomic_exchange_n(length, value, __ATOMIC_ACQ_REL)
#define FUNDAL_HEAP_FENCE() ((void)0)
#define FUNDAL_HEAP_LEADING_ZEROS(word) __builtin_clzll((uint64_t)(word))
#endif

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

FUNDAL_HEAP_FN void fundal_heap_lower_(int64_t* word, int64_t value) {
  int64_t seen = FUNDAL_HEAP_LOAD(word);
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  if (seen > value) atomicMin((unsigned long long*)word, (unsigned long long)value);
#else
  while (seen > value && !__atomic_compare_exchange_n(word, &seen, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

FUNDAL_HEAP_FN int fundal_heap_top_bit_(int64_t word) { return 63 - FUNDAL_HEAP_LEADING_ZEROS(word); }

FUNDAL_HEAP_FN int fundal_heap_class_(int64_t count) {
  const int size_class = fundal_heap_top_bit_(count) / 2;
  return size_class < FUNDAL_HEAP_CLASSES_ ? size_class : FUNDAL_HEAP_CLASSES_ - 1;
}

FUNDAL_HEAP_FN int64_t* fundal_heap_mark_(fundal_heap heap, int size_class) {
  return (int64_t*)heap + heap->data_offset / 8 - FUNDAL_HEAP_CLASSES_ + size_class;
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

/* Where the clear stretch that ends at `end` begins, looking back no further than `first`. */
FUNDAL_HEAP_FN int64_t fundal_heap_clear_from_(fundal_heap heap, int64_t first, int64_t end) {
  while (end > first) {
    const int64_t base = (end - 1) - (end - 1) % 64;
    const int64_t at = base > first ? base : first;
    const int64_t taken = FUNDAL_HEAP_LOAD(fundal_heap_bits_(heap, at)) & fundal_heap_mask_(at, end);
    if (taken != 0) return base + fundal_heap_top_bit_(taken) + 1;
    end = at;
  }
  return first;
}

/* The first granule from `first` on that is taken, or with `flip` of -1 clear; `end` if there is none before it. */
FUNDAL_HEAP_FN int64_t fundal_heap_find_(fundal_heap heap, int64_t first, int64_t end, int64_t flip) {
  for (int64_t at = first; at < end; at = (at | 63) + 1) {
    const uint64_t found =
        (uint64_t)((FUNDAL_HEAP_LOAD(fundal_heap_bits_(heap, at)) ^ flip) & fundal_heap_mask_(at, end));
    if (found != 0) return at - at % 64 + fundal_heap_top_bit_((int64_t)(found & (0 - found)));
  }
  return end;
}

/* Claims the granules from `first` up to `end` and returns 0, or returns the next granule that is worth trying. */
FUNDAL_HEAP_FN int64_t fundal_heap_claim_(fundal_heap heap, int64_t first, int64_t end) {
  int64_t next = fundal_heap_clear_from_(heap, first, end);
  for (int64_t at = first; next == first && at < end; at = (at | 63) + 1) {
    int64_t* const word = fundal_heap_bits_(heap, at);
    const int64_t mask = fundal_heap_mask_(at, end);
    const int64_t taken = FUNDAL_HEAP_ATOMIC(atomicOr, __atomic_fetch_or, word, mask) & mask;
    if (taken == 0) continue;
    (void)FUNDAL_HEAP_ATOMIC(atomicAnd, __atomic_fetch_and, word, ~(mask & ~taken));
    fundal_heap_clear_(heap, first, at);
    next = at - at % 64 + fundal_heap_top_bit_(taken) + 1;
  }
  if (next == first) return 0;
  return fundal_heap_find_(heap, next, (next | 63) < heap->granules ? (next | 63) + 1 : heap->granules, -1);
}

/* These two return the first granule of what they have claimed, or -1. */
FUNDAL_HEAP_FN int64_t fundal_heap_take_low_(fundal_heap heap, int64_t count) {
  int64_t* const mark = fundal_heap_mark_(heap, fundal_heap_class_(count));
  int64_t first = fundal_heap_add_(mark, count);
  for (int tries = 0; tries < FUNDAL_HEAP_TRIES_ && first + count <= heap->granules; ++tries) {
    const int64_t next = fundal_heap_claim_(heap, first, first + count);
    if (next == 0) return first;
    /* Alone, a thread takes the very next gap. In a crowd each draws a stretch of its own, or all would want that. */
    const int is_alone = FUNDAL_HEAP_LOAD(mark) == first + count;
    fundal_heap_raise_(mark, is_alone ? next + count : next);
    first = is_alone ? next : fundal_heap_add_(mark, count);
  }
  fundal_heap_lower_(mark, first);
  return -1;
}

FUNDAL_HEAP_FN int64_t fundal_heap_take_anywhere_(fundal_heap heap, int64_t count) {
  const int64_t granules = heap->granules;
  int64_t first = (int64_t)((uint64_t)fundal_heap_add_(&heap->cursor, count) % (uint64_t)granules);
  for (int64_t searched = 0; searched <= granules + count;) {
    const int64_t next = first + count > granules ? granules : fundal_heap_claim_(heap, first, first + count);
    if (next == 0) {
      if (searched > 0) (void)fundal_heap_add_(&heap->cursor, searched);
      return first;
    }
    searched += next - first;
    first = next < granules ? next : 0;
  }
  return -1;
}

/* Tells the classes that fit the gap which a freed block has become part of. */
FUNDAL_HEAP_FN void fundal_heap_announce_(fundal_heap heap, int64_t first, int64_t end) {
  const int64_t lowest = first > FUNDAL_HEAP_REACH_ ? first - FUNDAL_HEAP_REACH_ : 0;
  const int64_t highest = end + FUNDAL_HEAP_REACH_ < heap->granules ? end + FUNDAL_HEAP_REACH_ : heap->granules;
  const int64_t gap_first = fundal_heap_clear_from_(heap, lowest, first);
  const int64_t gap_end = fundal_heap_find_(heap, end, highest, 0);
  const int is_open = (gap_first == lowest && lowest > 0) || gap_end == highest;
  for (int c = is_open ? FUNDAL_HEAP_CLASSES_ - 1 : fundal_heap_class_(gap_end - gap_first); c >= 0; --c) {
    /* The gap may begin further back than we have looked. */
    const int64_t unseen = gap_first == lowest ? (int64_t)4 << 2 * c : 0;
    fundal_heap_lower_(fundal_heap_mark_(heap, c), gap_first > unseen ? gap_first - unseen : 0);
  }
  if (FUNDAL_HEAP_LOAD(&heap->cursor) == end) fundal_heap_lower_(&heap->cursor, gap_first);
}

/* ---- The interface ---- */

/** Gives a block that is aligned to 64 bytes, or null if there is no room.
 * @param heap The heap.
 * @param bytes The size in bytes.
 */
FUNDAL_HEAP_FN void* fundal_heap_alloc(fundal_heap heap, size_t bytes) {
  const int64_t count = bytes == 0 ? 1 : (int64_t)((bytes - 1) / FUNDAL_HEAP_GRANULE) + 1;
  int64_t first = -1;
  if (count <= INT32_MAX && count <= heap->granules - FUNDAL_HEAP_LOAD(&heap->used)) {
    first = fundal_heap_take_low_(heap, count);
    if (first < 0) first = fundal_heap_take_anywhere_(heap, count);
  }
  if (first < 0) {
    (void)fundal_heap_add_(&heap->failed_requests, 1);
    return NULL; /* NOLINT(modernize-use-nullptr): this is C */
  }
  fundal_heap_raise_(&heap->cursor, first + count);
  (void)FUNDAL_HEAP_SWAP(fundal_heap_length_(heap, first), (int32_t)count);
  fundal_heap_raise_(&heap->peak, fundal_heap_add_(&heap->used, count) + count);
  FUNDAL_HEAP_FENCE();
  return (char*)heap + heap->data_offset + first * FUNDAL_HEAP_GRANULE;
}

/** Frees a block, from any thread or later kernel.
 * @param heap The heap.
 * @param ptr The block; null is accepted.
 */
FUNDAL_HEAP_FN void fundal_heap_free(fundal_heap heap, void* ptr) {
  if (!ptr) return;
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
  fundal_heap_announce_(heap, first, first + count);
}

#undef FUNDAL_HEAP_FN
#undef FUNDAL_HEAP_LOAD
#undef FUNDAL_HEAP_ATOMIC
#undef FUNDAL_HEAP_SWAP
#undef FUNDAL_HEAP_FENCE
#undef FUNDAL_HEAP_LEADING_ZEROS

#endif
