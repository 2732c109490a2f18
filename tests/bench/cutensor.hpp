// NVIDIA's cuTENSOR 2, as a peer for permutations. It is found when the benchmark runs, so the build does not need it.
#pragma once

#include "measure.hpp"
#include "shapes.hpp"

namespace bench::cutensor {

// Whether the back end is CUDA and the loader finds libcutensor.so.2. The first call says so if it does not.
bool is_available();

// It permutes only floating-point numbers, of 2, 4, 8 or 16 bytes.
bool takes(const Shape& shape);

// It multiplies each number by 1, which would change a NaN. Afterwards the bytes are normal numbers at every width.
void make_finite(support::Bytes& bytes);

// What queues the permutation on the vendor's stream, with the default plan. The arrays are aligned to 256 bytes.
Action permutation(const Shape& shape, void* dst, const void* src, void* stream);

}  // namespace bench::cutensor
