// Boxes of a dataset, and how they are cut into parts that are contiguous. The first axis is the fastest.
#pragma once

#include <functional>

#include "views/global_boxes.hpp"

namespace fundal::io {

using Shape = std::vector<int64_t>;

// A scalar's has one axis.
GlobalBox whole_box(const Shape& shape);

// Where an array lies in a dataset: at `lower` along its first axes, and at 0 along the others.
GlobalBox box_at(const View& array, std::span<const int64_t> lower);

// As users of Fortran count: "(1:4,5:8)".
std::string positions_text(const GlobalBox& box);

// The least box that holds them all.
GlobalBox hull_of(std::span<const GlobalBox> boxes);

// An array without gaps that holds a box.
View dense_box(const void* data, int64_t element_bytes, const GlobalBox& box);

// The section that holds `part`, of an array that holds `box`.
View part_of(View array, const GlobalBox& box, const GlobalBox& part);

// A box's runs are the ranges of its cells' numbers in `whole`, in rising order.
int64_t cells_in_run(const GlobalBox& box, const GlobalBox& whole);
void for_each_run(const GlobalBox& box, const GlobalBox& whole, const std::function<void(Span)>& visit);

// A box, cut into parts that are each one run of it. A part has the whole of the faster axes, as many indices of one
// axis as fit, and one index of each slower axis. So the parts form a grid, and are numbered like its cells.
class Cut {
 public:
  Cut(GlobalBox box, int64_t most_cells);

  [[nodiscard]] const GlobalBox& grid() const { return grid_; }
  [[nodiscard]] int64_t count() const { return cells_in(grid_); }
  [[nodiscard]] int64_t most_cells() const { return length_ * cells_per_index_; }

  [[nodiscard]] GlobalBox part(int64_t number) const;

  // The cells of the box that come before a part.
  [[nodiscard]] int64_t cells_before(int64_t number) const;

  // The box of the grid whose parts hold some cells, and the reverse.
  [[nodiscard]] GlobalBox parts_holding(const GlobalBox& cells) const;
  [[nodiscard]] GlobalBox cells_of(const GlobalBox& parts) const;

 private:
  [[nodiscard]] int64_t length_along(std::size_t axis) const;

  GlobalBox box_;
  GlobalBox grid_;
  std::size_t axis_ = 0;
  int64_t cells_per_index_ = 1;  // of that axis
  int64_t length_ = 1;           // of a part along it
};

// One of `count` slices of about equal size, which are cut across the slowest axis that is long enough.
GlobalBox slice_of(GlobalBox box, int64_t count, int64_t number);

}  // namespace fundal::io
