// What the two reducing kernels share. Each block takes a stretch of the elements and writes a partial result to host
// memory, where the CPU combines them. So a reduction is one launch, and needs no device memory.
#pragma once

#include "kernels/walk.hpp"

namespace fundal {

// A thread loads this many values at once: enough bytes in flight to hide the wait for memory.
constexpr int slices_for(int number_bytes) { return number_bytes == 8 ? 8 : 16; }

// Working out an address costs more than reading from it. So one axis is cut into slices, and a thread takes the same
// element of each: a column, whose addresses lie a constant apart. The last slices may be short or empty.
//
//   slice 0      slice 1      slice 2
//   a b c d      a b c d      a b          four columns
//
// The array is the walk's destination side. The other side is a second array, or numbers the elements.
struct ReducePlan {
  Walk walk;  // over the first slice
  int cut_axis;
  int cut_extent;  // of that axis, before the cut
  int slice_extent;
  int64_t dst_slice_stride;
  int64_t src_slice_stride;
  int columns;
  int columns_per_block;
  int blocks;
  int threads;  // of a block that work: on a CPU one, which then reads in order
};

// The slowest axis whose slices are nearly full, or else the longest.
inline int axis_to_cut(const Walk& walk, int slices) {
  int longest = 0;
  for (int k = walk.rank - 1; k >= 0; --k) {
    const int extent = walk.axes[k].extent.value();
    if (extent >= 16 * slices) return k;
    if (extent > walk.axes[longest].extent.value()) longest = k;
  }
  return longest;
}

inline ReducePlan plan_reduction(const StridedCopy& sides, int number_bytes, int slices, int threads, int most_blocks) {
  ReducePlan plan{};
  plan.walk = plan_walk(sides, number_bytes, Side::dst);
  plan.cut_axis = axis_to_cut(plan.walk, slices);
  WalkAxis& cut = plan.walk.axes[plan.cut_axis];
  plan.cut_extent = cut.extent.value();
  plan.slice_extent = narrow<int>(ceil_div(plan.cut_extent, slices));
  // Slices that begin on a line are read in whole lines.
  if (plan.slice_extent > 64 * kGpuLineBytes)
    plan.slice_extent = narrow<int>(round_up(plan.slice_extent, kGpuLineBytes));
  cut.extent = Divisor(plan.slice_extent);
  plan.dst_slice_stride = cut.dst_stride * plan.slice_extent;
  plan.src_slice_stride = cut.src_stride * plan.slice_extent;
  plan.columns = narrow<int>(sides.bytes() / number_bytes / plan.cut_extent * plan.slice_extent);
  plan.columns_per_block = narrow<int>(round_up(ceil_div(plan.columns, most_blocks), kBlockThreads));
  plan.blocks = narrow<int>(ceil_div(plan.columns, plan.columns_per_block));
  plan.threads = std::min(threads, plan.columns);
  return plan;
}

// The offsets of its first element.
struct Column {
  int64_t dst = 0;
  int64_t src = 0;
};

// Calls `visit(column, count)` for each of a thread's columns, where `count` slices reach it. Most columns are full,
// and pass a constant that spares the compiler the tests.
template <int kSlices, class Visit>
FUNDAL_DEVICE void for_each_column(const ReducePlan& plan, int block, int thread, Visit visit) {
  const int begin = block * plan.columns_per_block;
  const int end = begin + smaller(plan.columns_per_block, plan.columns - begin);
  for (int number = begin + thread; number < end; number += plan.threads) {
    Column column;
    int left_on_cut_axis = plan.cut_extent;
    int rest = number;
    for (int k = 0; k < plan.walk.rank; ++k) {
      const WalkAxis axis = plan.walk.axes[k];
      const int digit = axis.extent.take_digit(rest);
      column.dst += digit * axis.dst_stride;
      column.src += digit * axis.src_stride;
      if (k == plan.cut_axis) left_on_cut_axis -= digit;
    }
    if (left_on_cut_axis > (kSlices - 1) * plan.slice_extent) {
      visit(column, kSlices);
    } else {
      visit(column, (left_on_cut_axis - 1) / plan.slice_extent + 1);
    }
  }
}

}  // namespace fundal
