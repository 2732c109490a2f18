// A copy in its simplest form, which is all that the planners see of two views.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "base/numbers.hpp"
#include "views/element_type.hpp"

namespace fundal {

enum class Side { dst, src };

struct Axis {
  int64_t extent;
  int64_t dst_stride;
  int64_t src_stride;

  [[nodiscard]] int64_t stride(Side side) const { return side == Side::dst ? dst_stride : src_stride; }
  [[nodiscard]] int64_t step(Side side) const { return std::abs(stride(side)); }
  bool operator==(const Axis&) const = default;
};

// One more than a view has, for the words of an element.
constexpr int kMaxAxes = FUNDAL_MAX_RANK + 1;

// A value for each axis, without the heap.
template <class Value>
class PerAxis {
 public:
  PerAxis() = default;
  PerAxis(int count, Value value) : size_(count) { std::fill_n(values_.begin(), count, value); }

  void push_back(Value value) { (*this)[size_++] = value; }
  void shrink(int size) { size_ = size; }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Value& operator[](int k) { return values_[static_cast<std::size_t>(k)]; }
  const Value& operator[](int k) const { return values_[static_cast<std::size_t>(k)]; }
  Value& back() { return (*this)[size_ - 1]; }
  Value* begin() { return values_.data(); }
  Value* end() { return begin() + size_; }
  [[nodiscard]] const Value* begin() const { return values_.data(); }
  [[nodiscard]] const Value* end() const { return begin() + size_; }

  bool operator==(const PerAxis& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  int size_ = 0;
  std::array<Value, kMaxAxes> values_{};
};

using Axes = PerAxis<Axis>;

// Runs of `run` bytes, contiguous on both sides, at every point of the axes. Once simplified, no axis has extent 1 or
// can be fused with another, and the axes ascend by their destination strides, which are not negative.
//
// In a copy that converts, `run` and bytes() count the real64 side; the other has half as many.
struct StridedCopy {
  std::byte* dst = nullptr;
  const std::byte* src = nullptr;
  int64_t run = 0;
  Axes axes = {};
  Conversion conversion = Conversion::none;

  // Whether one memcpy would do.
  [[nodiscard]] bool is_flat() const { return axes.empty() && conversion == Conversion::none; }

  [[nodiscard]] bool is_narrow(Side side) const {
    return conversion == (side == Side::dst ? Conversion::narrow : Conversion::widen);
  }
  [[nodiscard]] int64_t run_on(Side side) const { return is_narrow(side) ? run / 2 : run; }

  [[nodiscard]] int64_t bytes() const;
  [[nodiscard]] Span span(Side side) const;

  // The plain copy that this would be if the narrow side's addresses and strides were doubled. Kernels are planned for
  // that, and halve an address when they use it. The next three functions are for plain copies.
  [[nodiscard]] StridedCopy stretched() const;

  // The greatest power of two, up to `most`, that the start of every run on that side is a multiple of.
  [[nodiscard]] int64_t run_alignment(Side side, int64_t most) const;

  // The widest power of two, up to 16, that every address and length is a multiple of.
  [[nodiscard]] int word_size() const;

  // The axes, led by the words of the run where it has several.
  [[nodiscard]] Axes word_axes(int word) const;

  void simplify();
};

// The views have the same shape and are not empty.
StridedCopy simplified(const View& dst, const View& src, Conversion conversion = Conversion::none);

// The axes' numbers, from the fastest on that side to the slowest. Axes that stand still there come last.
PerAxis<int> fastest_first(const Axes& axes, Side side);

// The same copy in two steps, through a buffer that holds the data without gaps, in the order and type of one side.
struct TwoSteps {
  StridedCopy to_buffer;
  StridedCopy from_buffer;
};
TwoSteps through_buffer(const StridedCopy& copy, std::byte* buffer, Side ordered_like);

}  // namespace fundal
