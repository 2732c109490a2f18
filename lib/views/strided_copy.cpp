#include "views/strided_copy.hpp"

#include <cstdlib>
#include <numeric>

namespace fundal {

int64_t StridedCopy::bytes() const {
  int64_t total = run;
  for (const Axis& axis : axes) total *= axis.extent;
  return total;
}

Span StridedCopy::span(Side side) const {
  Span result = Span::at(side == Side::dst ? dst : src, run_on(side));
  for (const Axis& axis : axes) {
    const int64_t reach = (axis.extent - 1) * axis.stride(side);
    (reach < 0 ? result.begin : result.end) += reach;
  }
  return result;
}

StridedCopy StridedCopy::stretched() const {
  const int64_t dst_scale = is_narrow(Side::dst) ? 2 : 1;
  const int64_t src_scale = is_narrow(Side::src) ? 2 : 1;
  StridedCopy plain{pointer_to(address_of(dst) * dst_scale), pointer_to(address_of(src) * src_scale), run, axes};
  for (Axis& axis : plain.axes) axis = {axis.extent, axis.dst_stride * dst_scale, axis.src_stride * src_scale};
  return plain;
}

int64_t StridedCopy::run_alignment(Side side, int64_t most) const {
  int64_t bits = most | address_of(side == Side::dst ? dst : src);
  for (const Axis& axis : axes) bits |= axis.stride(side);
  return lowest_bit(bits);
}

int StridedCopy::word_size() const {
  constexpr int64_t kWidest = 16;
  return static_cast<int>(lowest_bit(run | run_alignment(Side::dst, kWidest) | run_alignment(Side::src, kWidest)));
}

Axes StridedCopy::word_axes(int word) const {
  Axes result;
  if (run > word || axes.empty()) result.push_back({run / word, word, word});
  for (const Axis& axis : axes) result.push_back(axis);
  return result;
}

void StridedCopy::simplify() {
  int kept = 0;
  for (Axis axis : axes) {
    if (axis.extent == 1) continue;
    if (axis.dst_stride < 0) {
      dst += (axis.extent - 1) * axis.dst_stride;
      src += (axis.extent - 1) * axis.src_stride;
      axis = {axis.extent, -axis.dst_stride, -axis.src_stride};
    }
    axes[kept++] = axis;
  }
  axes.shrink(kept);
  std::ranges::sort(axes, {}, &Axis::dst_stride);

  kept = 0;
  for (const Axis axis : axes) {
    if (kept == 0 && axis.dst_stride == run_on(Side::dst) && axis.src_stride == run_on(Side::src)) {
      run *= axis.extent;
    } else if (kept > 0 && axis.dst_stride == axes[kept - 1].dst_stride * axes[kept - 1].extent &&
               axis.src_stride == axes[kept - 1].src_stride * axes[kept - 1].extent) {
      axes[kept - 1].extent *= axis.extent;
    } else {
      axes[kept++] = axis;
    }
  }
  axes.shrink(kept);
}

StridedCopy simplified(const View& dst, const View& src, Conversion conversion) {
  StridedCopy copy{static_cast<std::byte*>(dst.data),
                   static_cast<const std::byte*>(src.data),
                   std::max(element_size(dst), element_size(src)),
                   {},
                   conversion};
  for (int k = 0; k < dst.rank; ++k) copy.axes.push_back({dst.extent[k], dst.stride[k], src.stride[k]});
  copy.simplify();
  return copy;
}

PerAxis<int> fastest_first(const Axes& axes, Side side) {
  PerAxis<int> order(axes.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int k) {
    const int64_t stride = std::abs(axes[k].stride(side));
    return std::pair(stride == 0 ? INT64_MAX : stride, k);
  });
  return order;
}

TwoSteps through_buffer(const StridedCopy& copy, std::byte* buffer, Side ordered_like) {
  TwoSteps steps{copy, copy};
  steps.to_buffer.dst = buffer;
  steps.from_buffer.src = buffer;
  StridedCopy& plain_step = ordered_like == Side::src ? steps.to_buffer : steps.from_buffer;
  plain_step.run = copy.run_on(ordered_like);
  plain_step.conversion = Conversion::none;

  int64_t stride = plain_step.run;
  for (const int k : fastest_first(copy.axes, ordered_like)) {
    steps.to_buffer.axes[k].dst_stride = stride;
    steps.from_buffer.axes[k].src_stride = stride;
    stride *= copy.axes[k].extent;
  }
  steps.to_buffer.simplify();
  steps.from_buffer.simplify();
  return steps;
}

}  // namespace fundal
