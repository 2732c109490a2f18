// Boxes of a global array that is split among ranks: who has what another wants, and pencils.
#pragma once

#include <array>
#include <vector>

#include "views/view.hpp"

namespace fundal {

// Along each axis, the indices from `begin` up to `end`.
using GlobalBox = std::vector<Span>;
using BoxAxes = std::span<const Span>;

bool meet(BoxAxes a, BoxAxes b);
GlobalBox intersection(BoxAxes a, BoxAxes b);
int64_t cells_in(BoxAxes box);

// "[1:4,5:8]"
std::string box_text(BoxAxes box);

// Refuses absurd bounds. They are inclusive.
GlobalBox box_from_bounds(int dims, const int64_t* lower, const int64_t* upper);

bool is_empty(const GlobalBox& box);

// The boxes of all ranks, one after another: for each, the axes of the one that it has, then of the one that it wants.
struct Split {
  std::vector<Span> axes;
  std::size_t dims;

  [[nodiscard]] int ranks() const { return static_cast<int>(axes.size() / (2 * dims)); }
  [[nodiscard]] std::span<const Span> had_by(int rank) const { return box(2 * rank); }
  [[nodiscard]] std::span<const Span> wanted_by(int rank) const { return box(2 * rank + 1); }

 private:
  [[nodiscard]] std::span<const Span> box(int number) const {
    return std::span(axes).subspan(static_cast<std::size_t>(number) * dims, dims);
  }
};

struct Shares {
  struct Share {
    int peer;
    GlobalBox box;
  };
  std::vector<Share> sent;
  std::vector<Share> received;
};

// One rank's part. Refuses a cell that this rank and another both have, and one that it wants and nobody has.
Shares shares_of(const Split& split, int rank);

// Counted from 0.
GlobalBox pencil(const std::array<int64_t, 3>& points, const std::array<int, 2>& grid, int rank, int axis,
                 bool extra_first);

}  // namespace fundal
