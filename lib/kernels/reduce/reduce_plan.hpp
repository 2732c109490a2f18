// What the two reducing kernels share. Each block takes a stretch of the elements and writes a partial result to host
// memory, where the CPU combines them. So a reduction is one launch, and needs no device memory.
#pragma once

#include "kernels/walk.hpp"

namespace fundal {

// Enough bytes in flight to hide the wait for memory.
template <class Value>
constexpr int kLoadsPerRound = sizeof(Value) == 8 ? 8 : 16;

// The array is the walk's destination side. The other side is a second array, or numbers the elements.
struct ReducePlan {
  Walk walk;
  int elements;
  int elements_per_block;
  int blocks;
  int threads;  // of a block that work: on a CPU one, which then reads in order
};

inline ReducePlan plan_reduction(const StridedCopy& sides, int number_bytes, int threads, int most_blocks) {
  // A round of the narrow types, and two of the wide ones.
  constexpr int kGrain = kLoadsPerRound<float> * kBlockThreads;
  const int64_t elements = sides.bytes() / number_bytes;
  const int64_t per_block = round_up(ceil_div(elements, most_blocks), kGrain);
  return {plan_walk(sides, number_bytes, Side::dst), narrow<int>(elements), narrow<int>(per_block),
          narrow<int>(ceil_div(elements, per_block)), threads};
}

// Calls `round(first, count)` for a thread's elements: `count` of them, up to kLoads, from number `first` on in steps
// of plan.threads. All rounds but the last are full, and pass a constant that spares the compiler the tests.
template <int kLoads, class Round>
FUNDAL_DEVICE void for_each_round(const ReducePlan& plan, int block, int thread, Round round) {
  const int begin = block * plan.elements_per_block;
  const int end = begin + smaller(plan.elements_per_block, plan.elements - begin);
  int first = begin + thread;
  for (; first + (kLoads - 1) * plan.threads < end; first += kLoads * plan.threads) round(first, kLoads);
  if (first < end) round(first, (end - first + plan.threads - 1) / plan.threads);
}

}  // namespace fundal
