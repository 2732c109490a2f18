// The tile kernel's first two steps: finding a tile's rows, and loading them into the buffer.
#pragma once

#include "kernels/transpose/tile_plan.hpp"

namespace fundal {

// The bytes from `begin` to `end` at `offset` in the array are at `slot` in the buffer. Empty beyond the array's edge.
struct alignas(16) TileRow {
  int64_t offset;
  int slot;
  std::int16_t begin;
  std::int16_t end;
};

// Leaves room in 16 bits for moving the ends of a row.
constexpr int kMostRowBytes = 32'000;

template <class Word>
constexpr int kWordsPerChunk = kChunkBytes / int{sizeof(Word)};

// A shift that leaves no bits to mix in.
constexpr int kNoSwizzle = 31;

// The slots of two neighbouring columns, in 16 bits each. Narrow words find both with one look-up, add and swizzle.
// A negative half borrows from the other, and pays it back when the row's slot is added.
using ColumnPair = std::uint32_t;
constexpr ColumnPair kInBothHalves = 0x10001;
constexpr ColumnPair kLowHalf = 0xFFFF;

// A block's shared memory.
struct TileBuffer {
  std::byte* data;
  TileRow* src_rows;
  TileRow* dst_rows;
  ColumnPair* columns;

  FUNDAL_DEVICE TileBuffer(const TilePlan& plan, std::byte* memory)
      : data(memory),
        src_rows(reinterpret_cast<TileRow*>(memory + plan.data_bytes)),
        dst_rows(src_rows + plan.src.rows),
        columns(reinterpret_cast<ColumnPair*>(dst_rows + plan.dst.rows)) {}
};

// Spreads a column of the buffer over the banks, by mixing higher bits of a slot into the three that choose its chunk
// within a line. Chunks move whole.
constexpr int kSwizzledBits = 0x70;
FUNDAL_DEVICE int swizzled(int slot, int shift) { return slot ^ ((slot >> shift) & kSwizzledBits); }

// The numbers of the tile and of the row each have a digit for every axis.
template <Side kSide>
FUNDAL_DEVICE TileRow find_row(const TilePlan& plan, const std::byte* dst, const std::byte* src, int tile, int row) {
  const TileSide& side = kSide == Side::dst ? plan.dst : plan.src;
  int64_t offset = 0;
  int slot = 0;
  auto tile_address = static_cast<unsigned>(low_bits(src, kChunkBytes));
  bool inside = true;
  int first_step = 0;
  FUNDAL_KEEP_ROLLED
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
  slot +=
      plan.reversed_bytes + static_cast<int>((tile_address - static_cast<unsigned>(plan.reversed_bytes)) % kChunkBytes);

  const TileAxis& last = plan.axes[side.last_axis];
  int begin = 0;
  int end = inside ? smaller(side.most_bytes, (last.extent - first_step) * side.step_bytes) : 0;
  if (kSide == Side::dst) {
    // Neighbouring tiles move the cut between them up to the same boundary, so each byte is still written once.
    const int misalignment = (low_bits(dst, plan.row_alignment) + static_cast<int>(offset & 0xFFFF));
    const auto moved_up = [&](int cut) { return cut + (-(misalignment + cut) & (plan.row_alignment - 1)); };
    if (first_step > 0) begin = moved_up(0);
    end = smaller(end, moved_up(last.size * side.step_bytes));
  } else {
    // A source row is loaded from its lowest byte. The array's edge takes bytes off that end of a reversed one.
    const int below = plan.reversed_bytes - (last.src_stride < 0 ? side.most_bytes - end : 0);
    offset -= below;
    slot -= below;
  }
  return {offset, slot, static_cast<std::int16_t>(begin), static_cast<std::int16_t>(end)};
}

// Where a word of a destination row is in the buffer, from the row's slot.
FUNDAL_DEVICE int column_slot(const TilePlan& plan, int column) {
  int slot = 0;
  FUNDAL_KEEP_ROLLED
  for (int k = 0; k < plan.column_rank; ++k) {
    slot += plan.columns[k].extent.take_digit(column) * plan.columns[k].buffer_stride;
  }
  return slot + column * plan.column_step;
}

// The column table has a line for each chunk's worth of a period. A line runs on into the next, so that a chunk's words
// are side by side wherever it begins, and its length is odd in banks, so that neighbouring threads do not collide.
// Wide words make too few look-ups for that to matter.
FUNDAL_DEVICE constexpr int column_line_length(int word) {
  return word < 8 ? 2 * (kChunkBytes / word) - 1 : kChunkBytes / word;
}

FUNDAL_DEVICE int column_table_size(int period, int word) {
  return period == 1 ? 0 : ((period - 1) / (kChunkBytes / word) + 1) * column_line_length(word) + 1;
}

template <class Word>
FUNDAL_DEVICE void prepare_tile(const TilePlan& plan, const TileBuffer& buffer, const std::byte* dst,
                                const std::byte* src, int tile, int thread) {
  for (int row = thread; row < plan.src.rows; row += kBlockThreads) {
    // Counted from the boundary before it, as its chunks are.
    const TileRow found = find_row<Side::src>(plan, dst, src, tile, row);
    const int past = low_bits(src + found.offset, plan.load_alignment);
    buffer.src_rows[row] = {found.offset - past, found.slot - past, static_cast<std::int16_t>(past),
                            static_cast<std::int16_t>(found.end > 0 ? past + found.end : 0)};
  }
  // From the other end of the block, so that different warps work on the two sides.
  for (int row = kBlockThreads - 1 - thread; row < plan.dst.rows; row += kBlockThreads) {
    buffer.dst_rows[row] = find_row<Side::dst>(plan, dst, src, tile, row);
  }
  constexpr int kLine = column_line_length(sizeof(Word));
  const int entries = column_table_size(plan.column_period.value(), sizeof(Word));
  for (int entry = thread; entry < entries; entry += kBlockThreads) {
    const int column = entry / kLine * kWordsPerChunk<Word> + entry % kLine;
    const auto half = [&](int k) { return static_cast<ColumnPair>(column_slot(plan, column + k)); };
    buffer.columns[entry] = sizeof(Word) < 4 ? half(0) + (half(1) << 16U) : half(0);
  }
}

// Calls `fetch(slot, offset)` for a chunk that can move as it is, and loads any other itself.
template <class Form, class Fetch>
FUNDAL_DEVICE void load_chunk(const TilePlan& plan, const TileBuffer& buffer, const std::byte* src, int item,
                              Fetch fetch) {
  using Word = typename Form::Word;
  const int first = plan.src.chunks.take_digit(item) * kChunkBytes;
  const TileRow row = buffer.src_rows[item];
  if (first + kChunkBytes <= row.begin || first >= row.end) return;
  const int slot = swizzled(row.slot + first, plan.swizzle_shift);
  const int64_t offset = row.offset + static_cast<unsigned>(first);
  if (const auto low = static_cast<std::uint32_t>(offset); low == plan.edge_chunks[0] || low == plan.edge_chunks[1]) {
    FUNDAL_KEEP_ROLLED
    for (int k = 0; k < smaller(kChunkBytes, row.end - first); k += int{sizeof(Word)}) {
      if (first + k >= row.begin) store(buffer.data + slot + k, Form::template read<Word>(src + offset + k));
    }
  } else if constexpr (Form::kConversion == Conversion::widen) {
    store(buffer.data + slot, Form::template read<Chunk>(src + offset));
  } else {
    fetch(slot, offset);
  }
}

// AMD's GPUs cannot fetch in the background, and a store waits for its load. So there several loads go first.
#ifdef __AMDGCN__
constexpr int kLoadsBeforeStores = 4;
#else
constexpr int kLoadsBeforeStores = 1;
#endif

template <class Form>
FUNDAL_DEVICE void load_several_chunks(const TilePlan& plan, const TileBuffer& buffer, const std::byte* src, int item,
                                       int count) {
  constexpr int kNone = -1;
  int slots[kLoadsBeforeStores];
  int64_t offsets[kLoadsBeforeStores] = {};
  FUNDAL_UNROLL
  for (int k = 0; k < kLoadsBeforeStores; ++k) {
    slots[k] = kNone;
    if (item + k * kBlockThreads >= count) continue;
    load_chunk<Form>(plan, buffer, src, item + k * kBlockThreads, [&](int slot, int64_t offset) {
      slots[k] = slot;
      offsets[k] = offset;
    });
  }
  Chunk chunks[kLoadsBeforeStores] = {};
  FUNDAL_UNROLL
  for (int k = 0; k < kLoadsBeforeStores; ++k) {
    if (slots[k] != kNone) chunks[k] = load<Chunk>(src + offsets[k]);
  }
  FUNDAL_UNROLL
  for (int k = 0; k < kLoadsBeforeStores; ++k) {
    if (slots[k] != kNone) store(buffer.data + slots[k], chunks[k]);
  }
}

template <class Form, class Block>
FUNDAL_DEVICE void load_tile(const TilePlan& plan, const TileBuffer& buffer, const std::byte* src, int thread,
                             const Block& block) {
  const int count = plan.src.rows * plan.src.chunks.value();
  FUNDAL_KEEP_ROLLED
  for (int item = thread; item < count; item += kLoadsBeforeStores * kBlockThreads) {
    if constexpr (kLoadsBeforeStores == 1) {
      load_chunk<Form>(plan, buffer, src, item,
                       [&](int slot, int64_t offset) { block.fetch_chunk(buffer.data + slot, src + offset); });
    } else {
      load_several_chunks<Form>(plan, buffer, src, item, count);
    }
  }
}

}  // namespace fundal
