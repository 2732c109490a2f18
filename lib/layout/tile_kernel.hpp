// The tile kernel, as the three steps that a block takes with a barrier after each. tile_plan.hpp explains tiles.
#pragma once

#include "layout/tile_plan.hpp"

namespace fundal {

// The bytes from `begin` to `end` at `offset` in the array are at `slot` in the buffer. Empty beyond the array's edge.
struct alignas(16) TileRow {
  int64_t offset;
  int slot;
  std::int16_t begin;
  std::int16_t end;
};

constexpr int kMostRowBytes = 32'000;

// Pairs of chunks start on a sector boundary, so that no sector is shared between two warps.
constexpr int kStoreAlignment = 2 * kChunkBytes;

// A block's shared memory.
struct TileBuffer {
  std::byte* data;
  TileRow* src_rows;
  TileRow* dst_rows;
  int* columns;

  FUNDAL_DEVICE TileBuffer(const TilePlan& plan, std::byte* memory)
      : data(memory),
        src_rows(reinterpret_cast<TileRow*>(memory + plan.data_bytes)),
        dst_rows(src_rows + plan.src.rows),
        columns(reinterpret_cast<int*>(dst_rows + plan.dst.rows)) {}
};

// Spreads a column of the buffer over the banks. Chunks move whole.
FUNDAL_DEVICE int swizzled(int slot, int shift) { return slot ^ ((slot >> shift) & 0x70); }

template <Side kSide>
FUNDAL_DEVICE TileRow find_row(const TilePlan& plan, const std::byte* dst, const std::byte* src, int tile, int row) {
  const TileSide& side = kSide == Side::dst ? plan.dst : plan.src;
  int64_t offset = 0;
  int slot = 0;
  auto tile_address = static_cast<unsigned>(low_bits(src, kChunkBytes));
  bool inside = true;
  int first_step = 0;
  for (int k = 0; k < plan.rank; ++k) {
    const TileAxis& axis = plan.axes[k];
    const int origin = axis.tiles.take_digit(tile) * axis.size;
    const int digit = (kSide == Side::dst ? axis.dst_rows : axis.src_rows).take_digit(row);
    offset += (origin + digit) * (kSide == Side::dst ? axis.dst_stride : axis.src_stride);
    slot += digit * axis.buffer_stride;
    tile_address += static_cast<unsigned>(origin) * static_cast<unsigned>(axis.src_stride);
    inside = inside && origin + digit < axis.extent;
    if (k == side.last_axis) first_step = origin;
  }
  slot += static_cast<int>(tile_address % kChunkBytes);

  const TileAxis& last = plan.axes[side.last_axis];
  int begin = 0;
  int end = inside ? smaller(side.most_steps, last.extent - first_step) * side.step_bytes : 0;
  if (kSide == Side::dst) {
    const int misalignment = (low_bits(dst, plan.row_alignment) + static_cast<int>(offset & 0xFFFF));
    const auto moved_up = [&](int cut) { return cut + (-(misalignment + cut) & (plan.row_alignment - 1)); };
    if (first_step > 0) begin = moved_up(0);
    end = smaller(end, moved_up(last.size * side.step_bytes));
  }
  return {offset, slot, static_cast<std::int16_t>(begin), static_cast<std::int16_t>(end)};
}

// Where a word of a destination row is in the buffer, from the row's slot.
FUNDAL_DEVICE int column_slot(const TilePlan& plan, int column) {
  int slot = 0;
  for (int k = 0; k < plan.column_rank; ++k) {
    slot += plan.columns[k].extent.take_digit(column) * plan.columns[k].buffer_stride;
  }
  return slot + column * plan.axes[plan.dst.last_axis].buffer_stride;
}

// One period of columns, and the rest of a chunk that begins in it.
FUNDAL_DEVICE int column_table_size(int period, int word) { return period + kChunkBytes / word - 1; }

FUNDAL_DEVICE void prepare_tile(const TilePlan& plan, const TileBuffer& buffer, const std::byte* dst,
                                const std::byte* src, int tile, int thread) {
  for (int row = thread; row < plan.src.rows; row += kBlockThreads) {
    buffer.src_rows[row] = find_row<Side::src>(plan, dst, src, tile, row);
  }
  // From the other end of the block, so that different warps work on the two sides.
  for (int row = kBlockThreads - 1 - thread; row < plan.dst.rows; row += kBlockThreads) {
    buffer.dst_rows[row] = find_row<Side::dst>(plan, dst, src, tile, row);
  }
  if (plan.column_rank == 0) return;
  const int columns = column_table_size(plan.column_period.value(), plan.word);
  for (int column = thread; column < columns; column += kBlockThreads) {
    buffer.columns[column] = column_slot(plan, column);
  }
}

// `fetch(to, from, bytes, skip)` starts a copy of the first bytes of an aligned chunk; the first `skip` are not needed.
template <class Fetch>
FUNDAL_DEVICE void load_tile(const TilePlan& plan, const TileBuffer& buffer, const std::byte* src, int thread,
                             Fetch fetch) {
  const int count = plan.src.rows * plan.src.chunks.value();
  for (int item = thread; item < count; item += kBlockThreads) {
    int index = item;
    const int chunk = plan.src.chunks.take_digit(index);
    const TileRow row = buffer.src_rows[index];
    const int first = chunk * kChunkBytes - (row.slot & (kChunkBytes - 1));
    if (row.end > 0 && first < row.end) {
      fetch(buffer.data + swizzled(row.slot + first, plan.swizzle_shift), src + row.offset + first,
            smaller(kChunkBytes, row.end - first), first < 0 ? -first : 0);
    }
  }
}

// Gathers the chunk that begins `first` bytes into a row. `slot_of(w)` places its words in the buffer.
template <class Word, class SlotOf>
FUNDAL_DEVICE void store_words(const TilePlan& plan, const TileBuffer& buffer, std::byte* target, int bytes,
                               SlotOf slot_of) {
  constexpr int kSize = sizeof(Word);
  constexpr int kWords = kChunkBytes / kSize;
  const auto word_at = [&](int w) { return load<Word>(buffer.data + swizzled(slot_of(w), plan.swizzle_shift)); };
  if (bytes < kChunkBytes) {
    FUNDAL_UNROLL
    for (int w = 0; w < kWords - 1; ++w) {
      if (w * kSize < bytes) store(target + w * kSize, word_at(w));
    }
    return;
  }
  Word words[sizeof(Chunk) / sizeof(Word)];
  FUNDAL_UNROLL
  for (int w = 0; w < kWords; ++w) words[w] = word_at(w);
  Chunk chunk;
  __builtin_memcpy(&chunk, words, sizeof chunk);
  store(target, chunk);
}

template <class Word>
FUNDAL_DEVICE void store_tile(const TilePlan& plan, const TileBuffer& buffer, std::byte* dst, int thread) {
  const int count = plan.dst.rows * plan.dst.chunks.value();
  const int step = plan.axes[plan.dst.last_axis].buffer_stride;
  for (int item = thread; item < count; item += kBlockThreads) {
    int index = item;
    const int chunk = plan.dst.chunks.take_digit(index);
    const TileRow row = buffer.dst_rows[index];
    std::byte* const start = dst + row.offset;
    const int aligned = row.begin - low_bits(start + row.begin, kStoreAlignment) + chunk * kChunkBytes;
    const int first = aligned < row.begin ? row.begin : aligned;
    const int bytes = smaller<int>(aligned + kChunkBytes, row.end) - first;
    if (bytes <= 0) continue;

    int column = static_cast<int>(static_cast<unsigned>(first) / sizeof(Word));
    if (plan.column_rank == 0) {
      const int slot = row.slot + column * step;
      store_words<Word>(plan, buffer, start + first, bytes, [&](int w) { return slot + w * step; });
    } else {
      const int* const columns = buffer.columns + plan.column_period.take_digit(column);
      const int slot = row.slot + column * step;
      store_words<Word>(plan, buffer, start + first, bytes, [&](int w) { return slot + columns[w]; });
    }
  }
}

}  // namespace fundal
