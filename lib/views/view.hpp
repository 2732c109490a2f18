// Checking and rearranging views.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.hpp"
#include "fundal.h"

namespace fundal {

using View = fundal_view;

// Refuses a view whose rank, sizes or addresses are absurd. The functions below need views that passed.
void validate(const View& view, std::string_view role);

// Validates its arguments as far as the size goes; `data` may be null.
View dense_view(const void* data, std::size_t element_size, int rank, const int64_t* extent);
View byte_view(const void* data, std::size_t bytes);

// The element size and rank of `array`, with inclusive bounds and no address. Validated like the above.
View shape_from_bounds(const View& array, const int64_t* lower, const int64_t* upper);

// The same shape without gaps, at another address.
View dense_like(const View& view, const void* data);

inline View with_extent(View view, int axis, int64_t extent) {
  view.extent[axis] = extent;
  return view;
}

// The indices from `begin` up to `end` of one axis.
inline View section_of(View view, int axis, int64_t begin, int64_t end) {
  view.data = pointer_to(address_of(view.data) + begin * view.stride[axis]);
  return with_extent(view, axis, end - begin);
}

// Without the axes of extent 1.
View squeezed(const View& view);

// The same elements in the same order with the extents of `shape`, if the view is contiguous or only the axes of extent
// 1 differ.
std::optional<View> reshaped(const View& view, const View& shape);

// Axis k of the result is axis order[k] of the view, with axes counted from `first`.
View permuted(const View& view, std::span<const int> order, int first);

// The view that permuted() turns into this one, with axes counted from 0.
View unpermuted(const View& view, std::span<const int> order);

// With the two dimensions exchanged, counted from 1. A view of rank 2 is always transposed.
View swapped(const View& view, std::span<const int> dimensions);

inline std::span<const int64_t> extents(const View& view) { return {view.extent, static_cast<std::size_t>(view.rank)}; }
inline int64_t element_size(const View& view) { return static_cast<int64_t>(view.element_size); }

bool is_empty(const View& view);
int64_t byte_count(const View& view);
inline int64_t element_count(const View& view) { return byte_count(view) / element_size(view); }
bool is_contiguous(const View& view);
bool same_shape(const View& a, const View& b);

// Whether `part` picks indices of each axis of a contiguous array, as a Fortran section does. It may run through
// several whole axes as one.
bool is_section_of(const View& part, const View& array);

// From the lowest byte of the view to just past the highest.
Span span_of(const View& view);

std::string shape_text(const View& view);

// Refuses with FUNDAL_ERR_NOT_CONTIGUOUS.
void require_contiguous(const View& view);

// How far two sides of a copy may differ in shape.
enum class ShapeRule {
  equal,
  loose,    // also two contiguous arrays of equal size, or rank 1 with a longer destination
  packing,  // also a contiguous rank-1 side of equal size
};

// These refuse with FUNDAL_ERR_SHAPE_MISMATCH. The second gives both views the same shape.
void require_same_element_size(const View& dst, const View& src);
void match_shapes(View& dst, View& src, ShapeRule rule);

}  // namespace fundal
