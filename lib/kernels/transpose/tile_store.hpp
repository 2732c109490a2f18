// The tile kernel's last step: from the buffer to the destination's rows.
#pragma once

#include "kernels/transpose/tile_load.hpp"

namespace fundal {

// A chunk is read as four quarters of 32 bits.
constexpr int kQuarters = 4;

// Reads the words of a destination row, which is a column of the buffer, from a given byte on and no further than a
// chunk. The two switches spare plain transposes the instructions, which narrow words are short of:
//
//   kTabled     the row covers several axes, so the slots of its words come from the column table, not from one stride
//   kSwizzled   slots pass through swizzled()
template <class Word, bool kTabled, bool kSwizzled>
class ColumnReader {
 public:
  FUNDAL_DEVICE ColumnReader(const TilePlan& plan, const TileBuffer& buffer, const TileRow& row, int first_byte)
      : data_(buffer.data), step_(plan.column_step), shift_(plan.swizzle_shift) {
    int steps = static_cast<int>(static_cast<unsigned>(first_byte) / sizeof(Word));
    if (kTabled) {
      // Whole periods are steps along the last axis; the table has the rest.
      const auto word_in_period = static_cast<unsigned>(plan.column_period.take_digit(steps));
      constexpr auto kWords = unsigned{kWordsPerChunk<Word>};
      const unsigned line = word_in_period / kWords;
      columns_ = buffer.columns + line * unsigned{column_line_length(sizeof(Word))} + word_in_period % kWords;
    }
    slot_ = row.slot + steps * step_;
  }

  // As many words, from number `first` on, as fill a Piece.
  template <class Piece>
  [[nodiscard]] FUNDAL_DEVICE Piece piece(int first) const {
    if constexpr (sizeof(Piece) == sizeof(Word)) {
      return one_word(first);
    } else if constexpr (sizeof(Piece) == 2 * sizeof(Word) && sizeof(Word) < 4) {
      return static_cast<Piece>(two_narrow_words(first));
    } else if constexpr (sizeof(Piece) == 4) {
      return two_narrow_words(first) + (two_narrow_words(first + 2) << 16U);
    } else {
      return piece<std::uint32_t>(first) | std::uint64_t{piece<std::uint32_t>(first + kWordsPerQuarter)} << 32U;
    }
  }

  [[nodiscard]] FUNDAL_DEVICE Chunk chunk(int first_quarter) const {
    if constexpr (sizeof(Word) == kChunkBytes) {
      return one_word(0);
    } else if constexpr (sizeof(Word) == 8) {
      const Word low = one_word(0);
      const Word high = one_word(1);
      return {{std::uint32_t(low), std::uint32_t(low >> 32U), std::uint32_t(high), std::uint32_t(high >> 32U)}};
    } else {
      return chunk_by_quarters(first_quarter);
    }
  }

 private:
  static constexpr int kWordsPerQuarter = kWordsPerChunk<Word> / kQuarters;

  [[nodiscard]] FUNDAL_DEVICE Word one_word(int number) const {
    const int slot = kTabled ? static_cast<int>((static_cast<unsigned>(slot_) + columns_[number]) & kLowHalf)
                             : slot_ + number * step_;
    return load<Word>(data_ + (kSwizzled ? swizzled(slot, shift_) : slot));
  }

  [[nodiscard]] FUNDAL_DEVICE unsigned two_narrow_words(int first) const {
    constexpr unsigned kBits = 8 * sizeof(Word);
    if constexpr (kTabled) {
      ColumnPair slots = columns_[first] + static_cast<unsigned>(slot_) * kInBothHalves;
      if (kSwizzled) slots ^= (slots >> shift_) & (unsigned{kSwizzledBits} * kInBothHalves);
      return load<Word>(data_ + (slots & kLowHalf)) + (unsigned{load<Word>(data_ + (slots >> 16U))} << kBits);
    } else {
      return one_word(first) + (unsigned{one_word(first + 1)} << kBits);
    }
  }

  // Reads the quarters in an order that begins with `first_quarter`, and then puts them back in theirs.
  [[nodiscard]] FUNDAL_DEVICE Chunk chunk_by_quarters(int first_quarter) const {
    const auto quarter = [&](int turn) { return piece<std::uint32_t>((turn ^ first_quarter) * kWordsPerQuarter); };
    Chunk read{{quarter(0), quarter(1), quarter(2), quarter(3)}};
    if ((first_quarter & 1) != 0) read = {{read.parts[1], read.parts[0], read.parts[3], read.parts[2]}};
    if ((first_quarter & 2) != 0) read = {{read.parts[2], read.parts[3], read.parts[0], read.parts[1]}};
    return read;
  }

  const std::byte* data_;
  const ColumnPair* columns_ = nullptr;
  int slot_ = 0;
  int step_;
  int shift_;
};

// Threads whose chunks are a line apart would want the same banks at the same time, so they begin at different
// quarters.
FUNDAL_DEVICE int first_quarter_of(int chunk) {
  constexpr unsigned kChunksPerLine = kGpuLineBytes / kChunkBytes;
  return static_cast<int>(static_cast<unsigned>(chunk) / kChunksPerLine % kQuarters);
}

constexpr int kWidestInterleavedWord = 2;

struct ChunkPlace {
  int row;
  int chunk;  // in that row
};

// Which chunk a tile's store of that number writes. Wide words are spared the division that interleaving takes.
FUNDAL_DEVICE ChunkPlace place_of_store(const TilePlan& plan, int word, int number) {
  const int within_group = plan.chunks_together.take_digit(number);
  if (word > kWidestInterleavedWord) return {number, within_group};
  const int row = plan.dst_rows.take_digit(number);
  return {row, number * plan.chunks_together.value() + within_group};
}

template <class Form, bool kTabled, bool kSwizzled>
FUNDAL_DEVICE void store_whole_chunks(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  const int count = plan.dst.rows * plan.dst.chunks.value();
  FUNDAL_KEEP_ROLLED
  for (int number = thread; number < count; number += kBlockThreads) {
    const ChunkPlace place = place_of_store(plan, sizeof(typename Form::Word), number);
    const TileRow row = buffer.dst_rows[place.row];
    std::byte* const start = dst + row.offset;
    const int first = row.begin - low_bits(start + row.begin, plan.store_alignment) + place.chunk * kChunkBytes;
    if (first < row.begin || first + kChunkBytes > row.end) continue;
    const ColumnReader<typename Form::Word, kTabled, kSwizzled> reader(plan, buffer, row, first);
    Form::write(start + static_cast<unsigned>(first), reader.chunk(first_quarter_of(place.chunk)));
  }
}

// The bytes of a row before its first chunk boundary, or after its last:
//
//   |      ....|..........|..........|...       |
//          head      whole chunks     tail
struct RaggedEnd {
  enum class Kind { head, tail, between_boundaries };
  Kind kind;
  int first;
  int bytes;  // none, or fewer, if the row has no such end
};

FUNDAL_DEVICE RaggedEnd find_ragged_end(const TileRow& row, const std::byte* start, bool is_head) {
  const int first_boundary = row.begin + (-low_bits(start + row.begin, kChunkBytes) & (kChunkBytes - 1));
  if (is_head && row.end < first_boundary) return {RaggedEnd::Kind::between_boundaries, row.begin, row.end - row.begin};
  if (is_head) return {RaggedEnd::Kind::head, row.begin, first_boundary - row.begin};
  const int last_boundary = row.end - low_bits(start + row.end, kChunkBytes);
  return {RaggedEnd::Kind::tail, last_boundary, last_boundary < first_boundary ? 0 : row.end - last_boundary};
}

// An end's length in binary says which pieces it takes. They widen towards the boundary, so each is aligned.
template <class Piece, class Form, class Reader>
FUNDAL_DEVICE void store_piece_of_end(const RaggedEnd& end, const Reader& reader, std::byte* to) {
  constexpr int kPiece = sizeof(Piece);
  constexpr int kWord = sizeof(typename Form::Word);
  if constexpr (kPiece >= kWord) {
    const int narrower_pieces = end.bytes & (kPiece - 1);
    const int wider_pieces = end.bytes & (-2 * kPiece);
    const int offset = end.kind == RaggedEnd::Kind::head ? narrower_pieces : wider_pieces;
    if ((end.bytes & kPiece) != 0) Form::write(to + offset, reader.template piece<Piece>(offset / kWord));
  }
}

// A loop of its own, because otherwise a few threads would hold up nearly every warp.
template <class Form, bool kTabled>
FUNDAL_DEVICE void store_ragged_ends(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  constexpr int kWord = sizeof(typename Form::Word);
  for (int number = kBlockThreads - 1 - thread; number < 2 * plan.dst.rows; number += kBlockThreads) {
    const TileRow row = buffer.dst_rows[number / 2];
    const RaggedEnd end = find_ragged_end(row, dst + row.offset, number % 2 == 0);
    if (end.bytes <= 0) continue;

    const ColumnReader<typename Form::Word, kTabled, true> reader(plan, buffer, row, end.first);
    std::byte* const to = dst + row.offset + end.first;
    if (end.kind == RaggedEnd::Kind::between_boundaries) {
      for (int word = 0; word * kWord < end.bytes; ++word)
        Form::write(to + word * kWord, reader.template piece<typename Form::Word>(word));
      continue;
    }
    store_piece_of_end<std::uint8_t, Form>(end, reader, to);
    store_piece_of_end<std::uint16_t, Form>(end, reader, to);
    store_piece_of_end<std::uint32_t, Form>(end, reader, to);
    store_piece_of_end<std::uint64_t, Form>(end, reader, to);
  }
}

template <class Form, bool kTabled>
FUNDAL_DEVICE void store_rows(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  if (plan.swizzle_shift != kNoSwizzle) store_whole_chunks<Form, kTabled, true>(plan, buffer, dst, thread);
  if (plan.swizzle_shift == kNoSwizzle) store_whole_chunks<Form, kTabled, false>(plan, buffer, dst, thread);
  if (sizeof(typename Form::Word) < kChunkBytes && plan.has_ragged_ends)
    store_ragged_ends<Form, kTabled>(plan, buffer, dst, thread);
}

template <class Form>
FUNDAL_DEVICE void store_tile(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  if (plan.column_rank > 0) store_rows<Form, true>(plan, buffer, dst, thread);
  if (plan.column_rank == 0) store_rows<Form, false>(plan, buffer, dst, thread);
}

}  // namespace fundal
