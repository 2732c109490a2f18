// The tile kernel's last step: from the buffer to the destination's rows.
#pragma once

#include "kernels/transpose/tile_load.hpp"

namespace fundal {

// Reads the words of a destination row out of the buffer, from a given byte on and no further than a chunk.
// The two switches spare plain transposes the instructions, which narrow words are short of.
template <class Word, bool kTabled, bool kSwizzled>
class Gather {
 public:
  FUNDAL_DEVICE Gather(const TilePlan& plan, const TileBuffer& buffer, const TileRow& row, int first_byte)
      : data_(buffer.data), step_(plan.axes[plan.dst.last_axis].buffer_stride), shift_(plan.swizzle_shift) {
    int column = static_cast<int>(static_cast<unsigned>(first_byte) / sizeof(Word));
    if (kTabled) {
      const auto phase = static_cast<unsigned>(plan.column_period.take_digit(column));
      constexpr auto kWords = unsigned{kWordsPerChunk<Word>};
      columns_ = buffer.columns + phase / kWords * unsigned{column_line_length(sizeof(Word))} + phase % kWords;
    }
    slot_ = row.slot + column * step_;
  }

  // A piece at least a word wide, from word `first` on.
  template <class Piece>
  [[nodiscard]] FUNDAL_DEVICE Piece piece(int first) const {
    if constexpr (sizeof(Piece) == sizeof(Word)) {
      const int slot = slot_ + (kTabled ? static_cast<int>(columns_[first] & 0xFFFFU) : first * step_);
      return load<Piece>(data_ + (kSwizzled ? swizzled(slot, shift_) : slot));
    } else if constexpr (sizeof(Piece) == 2 * sizeof(Word) && sizeof(Word) < 4) {
      return static_cast<Piece>(pair(first));
    } else if constexpr (sizeof(Piece) == 4) {
      return pair(first) + (pair(first + 2) << 16U);
    } else {
      return piece<std::uint32_t>(first) | std::uint64_t{piece<std::uint32_t>(first + kWordsPerChunk<Word> / 4)} << 32U;
    }
  }

  // Threads 128 bytes apart would want the same banks at the same time, so they begin at different quarters.
  [[nodiscard]] FUNDAL_DEVICE Chunk chunk(int first_quarter) const {
    if constexpr (sizeof(Word) == kChunkBytes) {
      return piece<Chunk>(0);
    } else if constexpr (sizeof(Word) == 8) {
      const auto low = piece<Word>(0);
      const auto high = piece<Word>(1);
      return {{std::uint32_t(low), std::uint32_t(low >> 32U), std::uint32_t(high), std::uint32_t(high >> 32U)}};
    } else {
      const auto quarter = [&](int k) {
        return piece<std::uint32_t>((k ^ first_quarter) * (kWordsPerChunk<Word> / 4));
      };
      Chunk c{{quarter(0), quarter(1), quarter(2), quarter(3)}};
      if ((first_quarter & 1) != 0) c = {{c.parts[1], c.parts[0], c.parts[3], c.parts[2]}};
      if ((first_quarter & 2) != 0) c = {{c.parts[2], c.parts[3], c.parts[0], c.parts[1]}};
      return c;
    }
  }

 private:
  [[nodiscard]] FUNDAL_DEVICE unsigned pair(int first) const {
    constexpr unsigned kBits = 8 * sizeof(Word);
    if constexpr (kTabled) {
      ColumnPair slots = columns_[first] + static_cast<unsigned>(slot_) * kInBothHalves;
      if (kSwizzled) slots ^= (slots >> shift_) & (unsigned{kSwizzledBits} * kInBothHalves);
      return load<Word>(data_ + (slots & 0xFFFFU)) + (unsigned{load<Word>(data_ + (slots >> 16U))} << kBits);
    } else {
      return piece<Word>(first) + (unsigned{piece<Word>(first + 1)} << kBits);
    }
  }

  const std::byte* data_;
  const ColumnPair* columns_ = nullptr;
  int slot_ = 0;
  int step_;
  int shift_;
};

FUNDAL_DEVICE int first_quarter_of(int chunk) { return chunk >> 3 & 3; }

// Turns a store's number into its row's, and returns its chunk in that row.
FUNDAL_DEVICE int take_chunk(const TilePlan& plan, int& index) {
  const int within = plan.chunks_together.take_digit(index);
  int round = index;
  index = plan.dst_rows.take_digit(round);
  return round * plan.chunks_together.value() + within;
}

template <class Word, bool kTabled, bool kSwizzled>
FUNDAL_DEVICE void store_whole_chunks(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  const int count = plan.dst.rows * plan.dst.chunks.value();
  for (int item = thread; item < count; item += kBlockThreads) {
    int index = item;
    const int chunk = take_chunk(plan, index);
    const TileRow row = buffer.dst_rows[index];
    std::byte* const start = dst + row.offset;
    const int first = row.begin - low_bits(start + row.begin, kStoreAlignment) + chunk * kChunkBytes;
    if (first < row.begin || first + kChunkBytes > row.end) continue;
    store(start + first, Gather<Word, kTabled, kSwizzled>(plan, buffer, row, first).chunk(first_quarter_of(chunk)));
  }
}

// What is left at the two ends of each row, in at most one aligned store of each size. A loop of its own, because
// otherwise a few threads would hold up nearly every warp.
template <class Word, bool kTabled>
FUNDAL_DEVICE void store_ragged_ends(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  for (int item = kBlockThreads - 1 - thread; item < 2 * plan.dst.rows; item += kBlockThreads) {
    const TileRow row = buffer.dst_rows[item / 2];
    std::byte* const start = dst + row.offset;
    const int head_end = row.begin + (-low_bits(start + row.begin, kChunkBytes) & (kChunkBytes - 1));
    const bool is_head = item % 2 == 0;
    const int first = is_head ? row.begin : row.end - low_bits(start + row.end, kChunkBytes);
    const int bytes = (is_head ? smaller<int>(head_end, row.end) : row.end) - first;
    if (bytes <= 0 || (!is_head && first < head_end)) continue;

    const Gather<Word, kTabled, true> gather(plan, buffer, row, first);
    constexpr int kSize = sizeof(Word);
    if (is_head && row.end < head_end) {  // the row touches no boundary at all
      for (int w = 0; w * kSize < bytes; ++w) store(start + first + w * kSize, gather.template piece<Word>(w));
      continue;
    }
    const auto store_piece = [&](auto piece) {
      constexpr int kPiece = sizeof piece;
      if constexpr (kPiece >= kSize) {
        const int offset = bytes & (is_head ? kPiece - 1 : -2 * kPiece);
        if ((bytes & kPiece) != 0)
          store(start + first + offset, gather.template piece<decltype(piece)>(offset / kSize));
      }
    };
    store_piece(std::uint8_t{});
    store_piece(std::uint16_t{});
    store_piece(std::uint32_t{});
    store_piece(std::uint64_t{});
  }
}

template <class Word, bool kTabled, bool kSwizzled>
FUNDAL_DEVICE void store_rows(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  store_whole_chunks<Word, kTabled, kSwizzled>(plan, buffer, dst, thread);
  if (sizeof(Word) < kChunkBytes && plan.has_ragged_ends) store_ragged_ends<Word, kTabled>(plan, buffer, dst, thread);
}

template <class Word>
FUNDAL_DEVICE void store_tile(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  const bool tabled = plan.column_rank > 0;
  const bool swizzled = plan.swizzle_shift != kNoSwizzle;
  if (tabled && swizzled) store_rows<Word, true, true>(plan, buffer, dst, thread);
  if (tabled && !swizzled) store_rows<Word, true, false>(plan, buffer, dst, thread);
  if (!tabled && swizzled) store_rows<Word, false, true>(plan, buffer, dst, thread);
  if (!tabled && !swizzled) store_rows<Word, false, false>(plan, buffer, dst, thread);
}

}  // namespace fundal
