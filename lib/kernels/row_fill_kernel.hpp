// The row fill kernel: fills a section with gaps in one launch, where every aligned chunk gets the same value.
#pragma once

#include "kernels/walk.hpp"

namespace fundal {

// Bounds a launch's number of chunks.
constexpr int64_t kMostRowFillBytes = 256 * MiB;

inline bool suits_row_fill(const StridedCopy& target, int64_t element_size) {
  return !target.axes.empty() && target.run <= kMostRowFillBytes / 2 && target.word_size() % element_size == 0;
}

// A row's chunks are counted from the sector that it begins in, so that no two warps share a sector.
struct RowFillKernel {
  static constexpr int kChunksPerThread = 4;
  static constexpr int kChunksPerBlock = kChunksPerThread * kBlockThreads;

  Chunk value;
  std::byte* dst;
  int word;
  int row_bytes;
  int rows;
  Divisor chunks_per_row;
  Walk walk;  // over the rows
  bool prefetches;

  static constexpr bool kStartsEarly = true;
  static constexpr int kForms = kWordForms;
  [[nodiscard]] int form() const { return form_of_word(word); }
  [[nodiscard]] int blocks() const {
    return narrow<int>(ceil_div(int64_t{rows} * chunks_per_row.value(), kChunksPerBlock));
  }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    std::byte* const array = block.reach(dst);
    const int first = number * kChunksPerBlock;
    block.await_earlier_work();
    block.each_thread(
        [&](int thread) {
          if (prefetches) prefetch_row_ends(block, array, first, thread);
          fill_chunks<WordOfForm<kForm>>(array, first + thread);
        },
        rows * chunks_per_row.value() - first);
  }

 private:
  // The cache must read a sector that is only partly written. Left to the store, that holds up the stores behind it.
  template <class Block>
  FUNDAL_DEVICE void prefetch_row_ends(const Block& block, const std::byte* array, int first, int thread) const {
    int first_row = first;
    int last_row = first_row + kChunksPerBlock;
    chunks_per_row.take_digit(first_row);
    chunks_per_row.take_digit(last_row);
    const int row = first_row + thread / 2;
    if (row > last_row || row >= rows) return;
    WordPlaces<1> place(row, 0);
    place.follow(walk, 0, walk.rank);
    const std::byte* const end = array + place.dst[0] + thread % 2 * row_bytes;
    if (low_bits(end, kGpuSectorBytes) != 0) block.prefetch(end - thread % 2);
  }

  template <class Word>
  FUNDAL_DEVICE void fill_chunks(std::byte* array, int first) const {
    WordPlaces<kChunksPerThread> places(first, kBlockThreads);
    int chunks[kChunksPerThread];
    FUNDAL_UNROLL
    for (int w = 0; w < kChunksPerThread; ++w) chunks[w] = chunks_per_row.take_digit(places.rest[w]);
    places.follow(walk, 0, walk.rank);

    FUNDAL_UNROLL
    for (int w = 0; w < kChunksPerThread; ++w) {
      if (places.rest[w] != 0) continue;
      std::byte* const row = array + places.dst[w];
      const int begin = chunks[w] * kChunkBytes - low_bits(row, kGpuSectorBytes);
      if (begin >= 0 && begin + kChunkBytes <= row_bytes) {
        store(row + begin, value);
        continue;
      }
      const Word part = load<Word>(reinterpret_cast<const std::byte*>(&value));
      for (int k = begin < 0 ? 0 : begin; k < smaller(begin + kChunkBytes, row_bytes); k += int{sizeof(Word)}) {
        store(row + k, part);
      }
    }
  }
};

// For a target that suits it, of at most kMostRowFillBytes.
inline RowFillKernel plan_row_fill(const StridedCopy& target, std::span<const std::byte> element, bool is_on_gpu) {
  RowFillKernel kernel{};
  const auto bytes = std::as_writable_bytes(std::span(kernel.value.parts));
  for (std::size_t k = 0; k < bytes.size(); ++k) bytes[k] = element[k % element.size()];
  kernel.dst = target.dst;
  kernel.word = target.word_size();
  kernel.row_bytes = narrow<int>(target.run);
  kernel.rows = narrow<int>(target.bytes() / target.run);
  kernel.prefetches = is_on_gpu;

  for (const Axis& axis : target.axes) {
    kernel.walk.axes[kernel.walk.rank++] = {axis.dst_stride, 0, Divisor(axis.extent)};
  }
  const int64_t worst_misalignment = kGpuSectorBytes - target.run_alignment(Side::dst, kGpuSectorBytes);
  kernel.chunks_per_row = Divisor(round_up(target.run + worst_misalignment, kGpuSectorBytes) / kChunkBytes);
  return kernel;
}

}  // namespace fundal
