// How the threads of a reducing kernel share the elements of one section.
#pragma once

#include "kernels/walk.hpp"

namespace fundal {

// A thread loads this many values at once: enough bytes in flight to hide the wait for memory.
constexpr int slices_for(int number_bytes) { return number_bytes == 8 ? 8 : 16; }

// The offsets of its first element.
struct Column {
  int64_t dst = 0;
  int64_t src = 0;
};

// Working out an address costs more than reading from it. So one axis is cut into slices, and a thread takes the same
// element of each: a column, whose addresses lie a constant apart. The last slices may be short or empty.
//
//   slice 0      slice 1      slice 2
//   a b c d      a b c d      a b          four columns
//
// The array is the walk's destination side. The other side is a second array, or numbers the elements.
struct Columns {
  Walk walk;  // over the first slice
  int cut_axis;
  int cut_extent;  // of that axis, before the cut
  int slice_extent;
  int count;
  int64_t dst_slice_stride;
  int64_t src_slice_stride;

  // Calls `visit(column, reached)` for every `step`th column, where `reached` slices have an element. Most columns are
  // full, and pass a constant that spares the compiler the tests.
  template <int kSlices, class Visit>
  FUNDAL_DEVICE void for_each(Column origin, int begin, int end, int step, Visit visit) const {
    for (int number = begin; number < end; number += step) {
      Column column = origin;
      int left_on_cut_axis = cut_extent;
      int rest = number;
      for (int k = 0; k < walk.rank; ++k) {
        const WalkAxis axis = walk.axes[k];
        const int digit = axis.extent.take_digit(rest);
        column.dst += digit * axis.dst_stride;
        column.src += digit * axis.src_stride;
        if (k == cut_axis) left_on_cut_axis -= digit;
      }
      if (left_on_cut_axis > (kSlices - 1) * slice_extent) {
        visit(column, kSlices);
      } else {
        visit(column, (left_on_cut_axis - 1) / slice_extent + 1);
      }
    }
  }
};

}  // namespace fundal
