#include "views/global_boxes.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace fundal {
namespace {

Span common(Span a, Span b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

Span part_of(int64_t points, int64_t parts, int64_t part, bool extra_first) {
  const int64_t extra = points % parts;
  const auto begin_of = [&](int64_t k) {
    return k * (points / parts) + (extra_first ? std::min(k, extra) : std::max<int64_t>(k - (parts - extra), 0));
  };
  return {begin_of(part), begin_of(part + 1)};
}

}  // namespace

bool meet(BoxAxes a, BoxAxes b) {
  return std::ranges::equal(a, b, [](Span along_a, Span along_b) { return common(along_a, along_b).size() > 0; });
}

GlobalBox intersection(BoxAxes a, BoxAxes b) {
  GlobalBox box(a.size());
  std::ranges::transform(a, b, box.begin(), common);
  return box;
}

int64_t cells_in(BoxAxes box) {
  if (!meet(box, box)) return 0;
  int64_t cells = 1;
  for (const Span along : box) cells *= along.size();
  return cells;
}

std::string box_text(BoxAxes box) {
  std::string result;
  for (const Span along : box) result += text("{}{}:{}", result.empty() ? "[" : ",", along.begin, along.end - 1);
  return result + "]";
}

GlobalBox box_from_bounds(int dims, const int64_t* lower, const int64_t* upper) {
  if (dims < 1 || dims > FUNDAL_MAX_RANK) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the lists of bounds must have one length, from 1 to {}", FUNDAL_MAX_RANK);
  }
  const View shape = shape_from_bounds({nullptr, 1, dims, {}, {}}, lower, upper);
  GlobalBox box;
  for (int k = 0; k < dims; ++k) {
    if (shape.extent[k] > 0 && (lower[k] < -kMaxBytes || upper[k] > kMaxBytes)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the bounds {}:{} are too large", lower[k], upper[k]);
    }
    box.push_back(shape.extent[k] > 0 ? Span{lower[k], upper[k] + 1} : Span{});
  }
  return box;
}

bool is_empty(const GlobalBox& box) { return cells_in(box) == 0; }

Shares shares_of(const Split& split, int rank) {
  const BoxAxes had = split.had_by(rank);
  const BoxAxes wanted = split.wanted_by(rank);
  Shares shares;
  int64_t missing = cells_in(wanted);
  for (int peer = 0; peer < split.ranks(); ++peer) {
    const BoxAxes theirs = split.had_by(peer);
    if (peer != rank && meet(had, theirs)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the source box {} overlaps rank {}'s, {}", box_text(had), peer,
           box_text(theirs));
    }
    if (meet(had, split.wanted_by(peer))) shares.sent.push_back({peer, intersection(had, split.wanted_by(peer))});
    if (meet(wanted, theirs)) {
      shares.received.push_back({peer, intersection(wanted, theirs)});
      missing = std::max<int64_t>(missing - cells_in(shares.received.back().box), 0);
    }
  }
  if (missing > 0) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} cells of the destination box {} are in no rank's source box", missing,
         box_text(wanted));
  }
  return shares;
}

GlobalBox pencil(const std::array<int64_t, 3>& points, const std::array<int, 2>& grid, int rank, int axis,
                 bool extra_first) {
  if (std::ranges::min(points) < 0 || std::ranges::min(grid) < 1) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "n={} may not be negative, and grid={} must be positive",
         list_text<int64_t>(points), list_text<int>(grid));
  }
  if (rank < 0 || rank / grid[1] >= grid[0]) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "there is no rank {} on a grid of {}", rank, list_text<int>(grid));
  }
  if (axis < 0 || axis > 2) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "there is no axis={} (in C, {}) among three", int64_t{axis} + 1, axis);
  }
  const std::size_t by_row = axis == 0 ? 1 : 0;
  const std::size_t by_column = axis == 2 ? 1 : 2;
  GlobalBox box{{0, points[0]}, {0, points[1]}, {0, points[2]}};
  box[by_row] = part_of(points[by_row], grid[0], rank / grid[1], extra_first);
  box[by_column] = part_of(points[by_column], grid[1], rank % grid[1], extra_first);
  return box;
}

}  // namespace fundal
