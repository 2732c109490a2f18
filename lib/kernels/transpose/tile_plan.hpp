// Plans for copies that change the fastest axis.
//
// A tile is a box of the array that is read in long source rows into a buffer (shared memory on a GPU, cache on a CPU)
// and written from there in long destination rows. A row may cover several short axes.
//
//        source                      buffer                    destination
//     . . . . . . . .
//     . a b c d . . .     load     a b c d _      store      . . . . . . .
//     . e f g h . . .    ------>   e f g h _     ------>     . a e i m . .
//     . i j k l . . .    by rows   i j k l _    by columns   . b f j n . .
//     . m n o p . . .              m n o p _                 . c g k o . .
//     . + + + + . . .              + + + + _                 . d h l p . .
//
// A destination row is a column of the buffer. A byte's place in the buffer is its slot, and _ is padding.
//
// Two tricks make odd extents as fast as round ones. Every stride in the buffer equals the source's modulo 16, so that
// rows are read in aligned 16-byte chunks wherever they begin. And a tile reads a little past its end, the margin (+),
// so that it can move both ends of each destination row up to a sector boundary and never write part of a sector. Where
// a row ends with its axis, the margin is the beginning of the next row in memory.
//
// An axis that runs backwards in the source does so in the buffer too, so rows are still loaded as they lie in memory.
//
// Read the folder in this order:
//
//   tile_plan.cpp     proposes sizes for the tile         tile_kernel.hpp   the three steps of a block
//   tile_shape.cpp    finds their rows, and prices them   tile_load.hpp     finding the rows, and loading them
//   tile_layout.cpp   turns the cheapest into a plan      tile_store.hpp    storing the columns
//   tile_banks.cpp    spreads its columns over the banks
#pragma once

#include <optional>
#include <vector>

#include "kernels/copy_forms.hpp"

namespace fundal {

// What the hardware likes. Costs are in bytes of traffic; docs/performance.md says how to fit them to another GPU.
struct TileRules {
  std::vector<int64_t> tile_bytes;  // the sizes to try, largest first
  int64_t most_buffer_bytes;        // with padding and tables
  int64_t most_rows;
  int sector;  // the unit that memory is written in
  double tile_cost;
  double src_row_cost;
  double dst_row_cost;
  double ragged_src_row_cost;  // more for a row that does not begin and end on a sector boundary
  double ragged_dst_row_cost;
  double margin_cost;   // for each byte of it
  double read_cost;     // for each word that a thread reads from the buffer, or would if it were not idle
  double column_cost;   // for each entry of the column table
  double latency_cost;  // for each byte of one tile: nothing hides the first one's load, or the last one's store
  int64_t most_tiles_src_first;  // see walking_order
  int load_alignment;            // of the address that the threads of a source row count their chunks from
  int warp_threads;
  bool banked;  // shared memory, whose banks need a swizzle; otherwise a cache, whose sets need padding
};

TileRules gpu_tile_rules(const StridedCopy& copy, int warp_threads);
TileRules cpu_tile_rules();

struct TileAxis {
  int64_t dst_stride;
  int64_t src_stride;
  int extent;
  int size;  // in a tile, without the margin
  int buffer_stride;
  Divisor tiles;
  Divisor dst_rows;  // 1 for the axes that make up a row
  Divisor src_rows;
};

struct TileSide {
  int rows;
  int last_axis;   // the slowest of the axes that make up a row, and the only one that an edge may cut short
  int step_bytes;  // of a row, for each step along that axis
  int most_bytes;  // with the margin
  Divisor chunks;  // enough for the longest row at the worst alignment
};

struct ColumnAxis {
  Divisor extent;
  int buffer_stride;
};

struct TilePlan {
  int form;
  int word;
  int tiles;
  int rank;
  int row_alignment;    // of the cuts between destination rows: the sector with a margin, else 1
  int store_alignment;  // where the threads of a row count their chunks from, so that no two warps share a sector
  int load_alignment;
  int swizzle_shift;
  bool has_ragged_ends;  // some destination row does not begin and end on a chunk boundary
  int data_bytes;        // the buffer's first part; the row and column tables follow
  int buffer_bytes;      // all of it

  // The chunks that hold the bytes just before and after the source, where there may be no memory. These are the low
  // bits of their offsets: a chunk that is mistaken for one is only loaded more slowly.
  std::uint32_t edge_chunks[2];

  // How far a whole source row reaches below its first element, along the axes that run backwards.
  int reversed_bytes;

  // Neighbouring threads store this many chunks of one row, then of the next; `dst.chunks` is a multiple of it.
  Divisor chunks_together;
  Divisor dst_rows;

  TileSide dst;
  TileSide src;
  TileAxis axes[kMaxAxes];  // in the order that tiles are walked

  // The axes of a destination row, but for its last. They span `column_period` words.
  int column_rank;
  int column_step;  // the buffer's stride along that last axis
  Divisor column_period;
  ColumnAxis columns[kMaxAxes];
};

// Nothing if either side has no rows worth the name. Depends on the addresses only through their alignment.
std::optional<TilePlan> plan_tiles(const StridedCopy& copy, const TileRules& rules);

}  // namespace fundal
