#include "kernels/cpu/cpu_vectors.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/device_code.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace fundal {
namespace {

void copy_bytes(std::byte* dst, const std::byte* src, int64_t bytes) {
  std::memcpy(dst, src, static_cast<std::size_t>(bytes));
}

void transpose_portable(int word, int rows, std::byte* out, int64_t pitch, const std::byte* data, const int* columns,
                        int count) {
  const auto gather = [&]<class Word>(Word) {
    constexpr int64_t kSize = sizeof(Word);
    for (int r = 0; r < rows; ++r) {
      for (int c = 0; c < count; ++c) std::memcpy(out + r * pitch + c * kSize, data + r * kSize + columns[c], kSize);
    }
  };
  FUNDAL_WITH_WORD(word, gather)
}

#ifdef __x86_64__
#define FUNDAL_AVX2 __attribute__((target("avx2")))

FUNDAL_AVX2 inline void stream_line(std::byte* dst, const std::byte* src) {
  const auto* const from = reinterpret_cast<const __m256i*>(src);
  auto* const to = reinterpret_cast<__m256i*>(dst);
  _mm256_stream_si256(to, _mm256_loadu_si256(from));
  _mm256_stream_si256(to + 1, _mm256_loadu_si256(from + 1));
}

// The processor's own prefetcher stops at the end of each page, and runs only a little ahead within one. So long copies
// work on several pages in turn, and prefetch the next.
template <int kPages>
FUNDAL_AVX2 void stream_avx2(std::byte* dst, const std::byte* src, int64_t bytes) {
  constexpr int64_t kGroup = kPages * kCpuPageBytes;
  int64_t done = std::min(bytes, -address_of(dst) & (kCpuLineBytes - 1));
  if (done > 0) copy_bytes(dst, src, done);
  for (; done + 2 * kGroup <= bytes; done += kGroup) {
    for (int64_t line = done; line < done + kCpuPageBytes; line += kCpuLineBytes) {
      for (int64_t at = line; at < line + kGroup; at += kCpuPageBytes) {
        __builtin_prefetch(src + at + kGroup, 0, 2);
        stream_line(dst + at, src + at);
      }
    }
  }
  for (; done + kCpuLineBytes <= bytes; done += kCpuLineBytes) stream_line(dst + done, src + done);
  if (done < bytes) copy_bytes(dst + done, src + done, bytes - done);
}

template <int kWord>
FUNDAL_AVX2 inline void interleave(__m256i a, __m256i b, __m256i& low, __m256i& high) {
  if constexpr (kWord == 1) {
    low = _mm256_unpacklo_epi8(a, b);
    high = _mm256_unpackhi_epi8(a, b);
  } else if constexpr (kWord == 2) {
    low = _mm256_unpacklo_epi16(a, b);
    high = _mm256_unpackhi_epi16(a, b);
  } else if constexpr (kWord == 4) {
    low = _mm256_unpacklo_epi32(a, b);
    high = _mm256_unpackhi_epi32(a, b);
  } else {
    low = _mm256_unpacklo_epi64(a, b);
    high = _mm256_unpackhi_epi64(a, b);
  }
}

// Two square blocks at a time, one in each half of the registers. Shuffling n rows like a deck of cards log2(n) times
// transposes them.
template <int kWord>
FUNDAL_AVX2 void transpose_blocks(std::byte* out, int64_t pitch, const std::byte* data, const int* columns, int count) {
  constexpr int kSide = kChunkBytes / kWord;
  for (int c = 0; c < count; c += 2 * kSide) {
    __m256i rows[std::size_t{kSide}];
#pragma GCC unroll 16
    for (int r = 0; r < kSide; ++r) {
      rows[r] = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(data + columns[c + kSide + r]),
                                    reinterpret_cast<const __m128i*>(data + columns[c + r]));
    }
#pragma GCC unroll 4
    for (int round = 1; round < kSide; round *= 2) {
      __m256i next[std::size_t{kSide}];
#pragma GCC unroll 8
      for (int r = 0; r < kSide; r += 2) interleave<kWord>(rows[r / 2], rows[(r + kSide) / 2], next[r], next[r + 1]);
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r) rows[r] = next[r];
    }
#pragma GCC unroll 16
    for (int r = 0; r < kSide; ++r) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + r * pitch + int64_t{c} * kWord), rows[r]);
    }
  }
}

void transpose_avx2(int word, int rows, std::byte* out, int64_t pitch, const std::byte* data, const int* columns,
                    int count) {
  if (rows == 1) {
    transpose_portable(word, rows, out, pitch, data, columns, count);
    return;
  }
  const auto blocks = [&]<class Word>(Word) {
    transpose_blocks<std::min<int>(sizeof(Word), 8)>(out, pitch, data, columns, count);
  };
  FUNDAL_WITH_WORD(word, blocks)
}
#endif

}  // namespace

const CpuVectors& portable_vectors() {
  static constexpr CpuVectors portable{copy_bytes, transpose_portable};
  return portable;
}

const CpuVectors& fastest_vectors() {
#ifdef __x86_64__
  // Several pages at once gain nothing on AMD's.
  static const CpuVectors avx2{__builtin_cpu_is("intel") ? stream_avx2<8> : stream_avx2<1>, transpose_avx2};
  if (__builtin_cpu_supports("avx2")) return avx2;
#endif
  return portable_vectors();
}

void finish_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace fundal
