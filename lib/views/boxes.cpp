#include "views/boxes.hpp"

namespace fundal {
namespace {

// The size of equal parts no larger than `most`, so that the last is no sliver; a multiple of `grain` if that fits.
int64_t even_part(int64_t extent, int64_t most, int64_t grain) {
  if (extent <= most) return extent;
  const int64_t part = ceil_div(extent, ceil_div(extent, most));
  return std::min(round_up(part, grain), most >= grain ? most / grain * grain : part);
}

}  // namespace

Boxes::Boxes(const StridedCopy& whole, Side major, int64_t most_bytes, int64_t minor_bytes)
    : whole_(whole),
      order_(fastest_first(whole.axes, major)),
      size_(whole.axes.size(), 1),
      run_size_(even_part(whole.run, most_bytes, 256)),
      count_(ceil_div(whole.run, run_size_)) {
  int64_t bytes = run_size_;
  for (const int k : fastest_first(whole.axes, major == Side::dst ? Side::src : Side::dst)) {
    size_[k] = std::clamp<int64_t>(std::min(minor_bytes, most_bytes) / bytes, 1, whole.axes[k].extent);
    bytes *= size_[k];
    if (size_[k] < whole.axes[k].extent) break;
  }
  for (const int k : order_) {
    bytes /= size_[k];
    size_[k] = even_part(whole.axes[k].extent, most_bytes / bytes, bytes < 256 ? 16 : 1);
    bytes *= size_[k];
    count_ *= ceil_div(whole.axes[k].extent, size_[k]);
  }
}

StridedCopy Boxes::operator[](int64_t index) const {
  StridedCopy box = whole_;
  const auto cut = [&](int64_t& extent, int64_t size, int64_t dst_stride, int64_t src_stride) {
    const int64_t parts = ceil_div(extent, size);
    const int64_t first = index % parts * size;
    index /= parts;
    extent = std::min(size, extent - first);
    box.dst += first * dst_stride;
    box.src += first * src_stride;
  };
  cut(box.run, run_size_, 1, 1);
  if (box.is_narrow(Side::dst)) box.dst -= (box.dst - whole_.dst) / 2;
  if (box.is_narrow(Side::src)) box.src -= (box.src - whole_.src) / 2;
  for (const int k : order_) cut(box.axes[k].extent, size_[k], box.axes[k].dst_stride, box.axes[k].src_stride);
  box.simplify();
  return box;
}

}  // namespace fundal
