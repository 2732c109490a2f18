#include "io/boxes.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace fundal::io {

GlobalBox whole_box(const Shape& shape) {
  GlobalBox box(std::max<std::size_t>(shape.size(), 1), Span{0, 1});
  for (std::size_t k = 0; k < shape.size(); ++k) box[k].end = shape[k];
  return box;
}

GlobalBox box_at(const View& array, std::span<const int64_t> lower) {
  if (std::ssize(lower) > array.rank) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "lower has {} entries, but the array has {} dimensions", lower.size(), array.rank);
  }
  GlobalBox box = whole_box({array.extent, array.extent + array.rank});
  for (std::size_t k = 0; k < lower.size() && !is_empty(array); ++k) {
    if (lower[k] < 0 || lower[k] > kMaxBytes) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "entry {} of lower is outside the dataset, which begins at 1 (in C, at 0)",
           k + 1);
    }
    box[k] = {lower[k], lower[k] + array.extent[k]};
  }
  return box;
}

std::string positions_text(const GlobalBox& box) {
  std::string result;
  for (const Span along : box) result += text("{}{}:{}", result.empty() ? "(" : ",", along.begin + 1, along.end);
  return result + ")";
}

GlobalBox hull_of(std::span<const GlobalBox> boxes) {
  GlobalBox hull = boxes.front();
  for (const GlobalBox& box : boxes) {
    if (is_empty(box)) continue;
    if (is_empty(hull)) hull = box;
    for (std::size_t k = 0; k < box.size(); ++k) {
      hull[k] = {std::min(hull[k].begin, box[k].begin), std::max(hull[k].end, box[k].end)};
    }
  }
  return hull;
}

View dense_box(const void* data, int64_t element_bytes, const GlobalBox& box) {
  Shape shape;
  for (const Span along : box) shape.push_back(std::max<int64_t>(along.size(), 0));
  return dense_view(data, static_cast<std::size_t>(element_bytes), static_cast<int>(shape.size()), shape.data());
}

View part_of(View array, const GlobalBox& box, const GlobalBox& part) {
  if (is_empty(part)) return dense_box(nullptr, element_size(array), part);
  if (array.rank == 0) return dense_box(array.data, element_size(array), part);
  for (std::size_t k = 0; k < box.size(); ++k) {
    array = section_of(array, static_cast<int>(k), part[k].begin - box[k].begin, part[k].end - box[k].begin);
  }
  return array;
}

int64_t cells_in_run(const GlobalBox& box, const GlobalBox& whole) {
  int64_t cells = 1;
  for (std::size_t k = 0; k < box.size(); ++k) {
    cells *= box[k].size();
    if (box[k] != whole[k]) break;
  }
  return cells;
}

void for_each_run(const GlobalBox& box, const GlobalBox& whole, const std::function<void(Span)>& visit) {
  const int64_t cells = cells_in(box);
  const int64_t length = cells_in_run(box, whole);
  for (int64_t done = 0; done < cells; done += length) {
    int64_t first = 0;
    int64_t rest = done;
    int64_t stride = 1;
    for (std::size_t k = 0; k < box.size(); ++k) {
      first += (box[k].begin - whole[k].begin + rest % box[k].size()) * stride;
      rest /= box[k].size();
      stride *= whole[k].size();
    }
    visit({first, first + length});
  }
}

Cut::Cut(GlobalBox box, int64_t most_cells) : box_(std::move(box)), grid_(box_.size()) {
  if (is_empty(box_)) return;
  while (axis_ + 1 < box_.size() && cells_per_index_ * box_[axis_].size() <= most_cells) {
    cells_per_index_ *= box_[axis_++].size();
  }
  length_ = std::clamp<int64_t>(most_cells / cells_per_index_, 1, box_[axis_].size());
  grid_ = parts_holding(box_);
}

int64_t Cut::length_along(std::size_t axis) const {
  if (axis == axis_) return length_;
  return axis < axis_ ? box_[axis].size() : 1;
}

GlobalBox Cut::part(int64_t number) const {
  GlobalBox position;
  for (const Span along : grid_) {
    position.push_back({number % along.end, number % along.end + 1});
    number /= along.end;
  }
  return cells_of(position);
}

int64_t Cut::cells_before(int64_t number) const {
  const int64_t parts_per_line = grid_[axis_].end;
  return (number / parts_per_line * box_[axis_].size() + number % parts_per_line * length_) * cells_per_index_;
}

GlobalBox Cut::parts_holding(const GlobalBox& cells) const {
  GlobalBox parts(box_.size());
  if (is_empty(cells)) return parts;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const int64_t length = length_along(k);
    parts[k] = {(cells[k].begin - box_[k].begin) / length, ceil_div(cells[k].end - box_[k].begin, length)};
  }
  return parts;
}

GlobalBox Cut::cells_of(const GlobalBox& parts) const {
  GlobalBox cells(box_.size());
  if (is_empty(parts)) return cells;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    const int64_t length = length_along(k);
    cells[k] = {box_[k].begin + parts[k].begin * length, std::min(box_[k].begin + parts[k].end * length, box_[k].end)};
  }
  return cells;
}

GlobalBox slice_of(GlobalBox box, int64_t count, int64_t number) {
  const auto usable_length = [&](Span along) { return std::min(along.size(), count); };
  Span& across = *std::ranges::max_element(box.rbegin(), box.rend(), {}, usable_length);
  const auto begin_of = [whole = across, count](int64_t k) {
    return whole.begin + whole.size() / count * k + std::min(k, whole.size() % count);
  };
  across = {begin_of(number), begin_of(number + 1)};
  return box;
}

}  // namespace fundal::io
