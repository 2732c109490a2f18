// The CPU's inner loops. Each comes in portable C++ and, where the processor has it, AVX2.
#pragma once

#include <cstddef>

#include "base/numbers.hpp"

namespace fundal {

// Columns are transposed this many at a time; tables and rows need that much slack.
constexpr int kColumnBatch = 32;

struct CpuVectors {
  // Copies past the cache, which saves reading the destination first. Other threads see it after finish_streaming().
  void (*stream)(std::byte* dst, const std::byte* src, int64_t bytes);

  // For r < rows and c < count, word c of row r at `out` (`pitch` bytes apart) becomes word r at `data + columns[c]`.
  // The rows span at most 16 bytes, and up to 16 bytes' worth may be written.
  void (*transpose)(int word, int rows, std::byte* out, int64_t pitch, const std::byte* data, const int* columns,
                    int count);
};

const CpuVectors& portable_vectors();
const CpuVectors& fastest_vectors();

void finish_streaming();

}  // namespace fundal
