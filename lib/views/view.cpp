#include "views/view.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <numeric>
#include <vector>

#include "base/text.hpp"

namespace fundal {
namespace {

bool product_fits(int64_t a, int64_t b, int64_t& product) {
  return !__builtin_mul_overflow(a, b, &product) && product <= kMaxBytes && product >= -kMaxBytes;
}

void validate_rank(int rank, std::string_view role) {
  if (rank < 0 || rank > FUNDAL_MAX_RANK) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has rank {}; it must be 0 to {}", role, rank, FUNDAL_MAX_RANK);
  }
}

void validate_size(const View& view, std::string_view role) {
  validate_rank(view.rank, role);
  if (view.element_size == 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has an element size of 0", role);
  if (std::ranges::any_of(extents(view), [](int64_t extent) { return extent < 0; })) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has a negative extent: {}", role, shape_text(view));
  }
  bool fits = view.element_size <= static_cast<std::size_t>(kMaxBytes);
  if (!is_empty(view)) {
    int64_t bytes = element_size(view);
    for (const int64_t extent : extents(view)) fits = fits && product_fits(bytes, extent, bytes);
  }
  if (!fits) {
    fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "the size of the {} overflows: {} elements of {} bytes", role,
         shape_text(view), view.element_size);
  }
}

std::string stride_text(const View& view) { return list_text(std::span(view.stride, extents(view).size())); }

}  // namespace

void validate(const View& view, std::string_view role) {
  validate_size(view, role);
  if (is_empty(view)) return;
  if (view.data == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} is a null pointer, or is not allocated", role);

  bool fits = address_of(view.data) > 0 && address_of(view.data) <= 2 * kMaxBytes;
  for (int k = 0; k < view.rank; ++k) {
    int64_t reach = 0;
    fits = fits && product_fits(view.extent[k] - 1, view.stride[k], reach);
    if (fits && reach != 0 && std::abs(view.stride[k]) < element_size(view)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT,
           "the {} has strides {} and elements of {} bytes, which overlap: strides are in bytes", role,
           stride_text(view), view.element_size);
    }
  }
  if (!fits || span_of(view).begin <= 0 || span_of(view).size() > kMaxBytes) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} leaves the address space: extents {} and strides {} from {}", role,
         shape_text(view), stride_text(view), address_text(view.data));
  }
}

View dense_view(const void* data, std::size_t element_size, int rank, const int64_t* extent) {
  validate_rank(rank, "array");
  if (rank > 0 && extent == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "extent is a null pointer");
  View view{nullptr, element_size, rank, {}, {}};
  std::copy_n(extent, rank, view.extent);
  validate_size(view, "array");
  return dense_like(view, data);
}

View shape_from_bounds(const View& array, const int64_t* lower, const int64_t* upper) {
  if (array.rank > 0 && (lower == nullptr || upper == nullptr)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the bounds are a null pointer");
  }
  std::array<int64_t, FUNDAL_MAX_RANK> extent{};
  for (std::size_t k = 0; k < static_cast<std::size_t>(std::clamp(array.rank, 0, FUNDAL_MAX_RANK)); ++k) {
    if (upper[k] < lower[k]) continue;
    // An extent too large to hold is too large to allocate.
    if (__builtin_sub_overflow(upper[k], lower[k], &extent[k]) || __builtin_add_overflow(extent[k], 1, &extent[k])) {
      extent[k] = INT64_MAX;
    }
  }
  return dense_view(nullptr, array.element_size, array.rank, extent.data());
}

View byte_view(const void* data, std::size_t bytes) {
  if (bytes > static_cast<std::size_t>(kMaxBytes)) {
    fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "a size of {} bytes overflows", bytes);
  }
  return {const_cast<void*>(data), 1, 1, {static_cast<int64_t>(bytes)}, {1}};
}

View dense_like(const View& view, const void* data) {
  View dense = view;
  dense.data = const_cast<void*>(data);
  int64_t stride = is_empty(view) ? 0 : element_size(view);
  for (int k = 0; k < view.rank; ++k) {
    dense.stride[k] = stride;
    stride *= view.extent[k];
  }
  return dense;
}

View squeezed(const View& view) {
  View result{view.data, view.element_size, 0, {}, {}};
  for (int k = 0; k < view.rank; ++k) {
    if (view.extent[k] == 1) continue;
    result.extent[result.rank] = view.extent[k];
    result.stride[result.rank++] = view.stride[k];
  }
  return result;
}

std::optional<View> reshaped(const View& view, const View& shape) {
  if (is_contiguous(view)) return dense_like(shape, view.data);
  const View bare = squeezed(view);
  if (!same_shape(bare, squeezed(shape))) return std::nullopt;
  View result = shape;
  result.data = view.data;
  for (int k = 0, next = 0; k < shape.rank; ++k) result.stride[k] = shape.extent[k] == 1 ? 0 : bare.stride[next++];
  return result;
}

View permuted(const View& view, std::span<const int> order, int first) {
  View result = view;
  std::bitset<FUNDAL_MAX_RANK> seen;
  bool valid = std::ssize(order) == view.rank;
  for (std::size_t k = 0; valid && k < order.size(); ++k) {
    valid = order[k] >= first && order[k] < first + view.rank;
    if (!valid) break;
    const auto axis = static_cast<std::size_t>(order[k] - first);
    seen.set(axis);
    result.extent[k] = view.extent[axis];
    result.stride[k] = view.stride[axis];
  }
  if (!valid || seen.count() != order.size()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "perm={} is not a permutation of {} to {}",
         list_text(order.first(std::min<std::size_t>(order.size(), 32))), first, first + view.rank - 1);
  }
  return result;
}

View unpermuted(const View& view, std::span<const int> order) {
  View result = permuted(view, order, 0);  // which checks the order
  for (std::size_t k = 0; k < order.size(); ++k) {
    result.extent[order[k]] = view.extent[k];
    result.stride[order[k]] = view.stride[k];
  }
  return result;
}

View swapped(const View& view, std::span<const int> dimensions) {
  std::array<int, FUNDAL_MAX_RANK> order{};
  std::iota(order.begin(), order.end(), 1);
  const auto exists = [&](int dimension) { return dimension >= 1 && dimension <= view.rank; };
  if (view.rank == 2 && dimensions.size() == 2) {
    std::swap(order[0], order[1]);  // FUNDAL ignores ij here
  } else if (dimensions.size() == 2 && std::ranges::all_of(dimensions, exists)) {
    std::swap(order.at(static_cast<std::size_t>(dimensions[0] - 1)),
              order.at(static_cast<std::size_t>(dimensions[1] - 1)));
  } else {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "ij={} must name two of the dimensions 1 to {}",
         list_text(dimensions.first(std::min<std::size_t>(dimensions.size(), 32))), view.rank);
  }
  return permuted(view, std::span(order).first(static_cast<std::size_t>(view.rank)), 1);
}

bool is_empty(const View& view) { return std::ranges::find(extents(view), 0) != extents(view).end(); }

int64_t byte_count(const View& view) {
  if (is_empty(view)) return 0;
  int64_t bytes = element_size(view);
  for (const int64_t extent : extents(view)) bytes *= extent;
  return bytes;
}

bool is_contiguous(const View& view) {
  if (is_empty(view)) return true;
  int64_t expected = element_size(view);
  for (int k = 0; k < view.rank; ++k) {
    if (view.extent[k] > 1 && view.stride[k] != expected) return false;
    expected *= view.extent[k];
  }
  return true;
}

bool same_shape(const View& a, const View& b) { return std::ranges::equal(extents(a), extents(b)); }

bool is_section_of(const View& part, const View& array) {
  if (is_empty(part)) return true;
  if (!span_of(array).contains(span_of(part))) return false;
  const View whole = squeezed(array);

  // The highest index along each axis, counted from the part's lowest address.
  std::vector<int64_t> highest(extents(whole).size());
  const int64_t offset = span_of(part).begin - address_of(array.data);
  for (std::size_t k = 0; k < highest.size(); ++k) highest[k] = offset / whole.stride[k] % whole.extent[k];

  for (int axis = 0; axis < part.rank; ++axis) {
    int64_t stride = std::abs(part.stride[axis]);
    int64_t count = part.extent[axis];
    for (std::size_t k = 0; k < highest.size() && count > 1; ++k) {
      const int64_t length = whole.extent[k] * whole.stride[k];
      if (stride >= length) continue;
      if (stride % whole.stride[k] != 0) return false;
      const int64_t step = stride / whole.stride[k];
      const int64_t along = step == 1 && count % whole.extent[k] == 0 ? whole.extent[k] : count;
      highest[k] += (along - 1) * step;
      if (highest[k] >= whole.extent[k]) return false;
      count /= along;
      stride = length;
    }
  }
  return true;
}

Span span_of(const View& view) {
  if (is_empty(view)) return Span::at(view.data, 0);
  Span span = Span::at(view.data, element_size(view));
  for (int k = 0; k < view.rank; ++k) {
    const int64_t reach = (view.extent[k] - 1) * view.stride[k];
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

std::string shape_text(const View& view) { return list_text(extents(view)); }

void require_contiguous(const View& view) {
  if (is_contiguous(view)) return;
  fail(FUNDAL_ERR_NOT_CONTIGUOUS, "the array is not contiguous: extents {}, byte strides {}", shape_text(view),
       stride_text(view));
}

void require_same_element_size(const View& dst, const View& src) {
  if (dst.element_size == src.element_size) return;
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "the destination's elements have {} bytes and the source's {}", dst.element_size,
       src.element_size);
}

void match_shapes(View& dst, View& src, ShapeRule rule) {
  if (same_shape(dst, src)) return;

  const bool same_size = element_count(dst) == element_count(src);
  const auto shaped_like = [](const View& buffer, const View& like) {
    return dense_view(buffer.data, buffer.element_size, like.rank, like.extent);
  };
  const auto is_buffer = [&](const View& view) { return same_size && view.rank == 1 && is_contiguous(view); };
  const bool loose = rule == ShapeRule::loose;
  const bool packing = rule == ShapeRule::packing;
  if (loose && dst.rank == 1 && src.rank == 1 && dst.extent[0] > src.extent[0]) {
    dst.extent[0] = src.extent[0];
  } else if ((loose && same_size && is_contiguous(dst) && is_contiguous(src)) || (packing && is_buffer(dst))) {
    dst = shaped_like(dst, src);
  } else if (packing && is_buffer(src)) {
    src = shaped_like(src, dst);
  } else {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the destination has shape {} and the source {}", shape_text(dst), shape_text(src));
  }
}

}  // namespace fundal
