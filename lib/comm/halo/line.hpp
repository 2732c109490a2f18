// A halo's geometry along one dimension, as one rank sees it. Its own first point is at position 0, and the other
// ranks' follow on both sides, round and round if the dimension is periodic.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/numbers.hpp"
#include "fundal_mpi_constants.h"

namespace fundal::mpi {

constexpr int kMostDims = 3;
constexpr std::array<int, 2> kSides{0, 1};
constexpr int kLower = 0;
constexpr int kUpper = 1;

constexpr int step_towards(int side) { return side == kLower ? -1 : 1; }
constexpr const char* side_name(int side) { return side == kLower ? "lower" : "upper"; }

// The ranks along a dimension.
struct Row {
  int64_t width;
  bool is_periodic;
  int ranks;
  int here;
  int rank_stride;  // between the numbers of neighbours

  // Whether there is a rank that many places away, and what to add to this rank's number to get its.
  [[nodiscard]] bool has(int64_t hop) const { return is_periodic || (here + hop >= 0 && here + hop < ranks); }
  [[nodiscard]] int rank_offset(int64_t hop) const {
    return (static_cast<int>(((here + hop) % ranks + ranks) % ranks) - here) * rank_stride;
  }
};

// Points that one rank owns and another has too.
struct Stretch {
  int64_t hop;    // to the other rank; 0 for points that are only this rank's
  Span points;    // by position
  bool is_ghost;  // rather than a face that both share
};

struct Line : Row {
  int at = FUNDAL_AT_CENTRES;
  int64_t cells = 0;
  std::array<bool, 2> has_condition = {};  // at each wall

  // The cells of the ranks on each side, nearest first, cut off at reach().
  std::array<std::vector<int64_t>, 2> beyond = {};

  [[nodiscard]] int64_t shared_points() const { return at == FUNDAL_AT_BOTH_FACES ? 1 : 0; }
  [[nodiscard]] Span interior() const { return {0, cells + shared_points()}; }
  [[nodiscard]] Span whole() const { return {-width, interior().end + width}; }

  // How far its cells matter to others. Even without ghosts, it must know whether it is the last with cells.
  [[nodiscard]] int64_t reach() const { return std::max<int64_t>(width + shared_points(), 1); }

  // The interior, less a face that the next rank owns.
  [[nodiscard]] Span owned() const;

  // Each rank's receives from another are in the order of that one's sends.
  [[nodiscard]] std::vector<Stretch> receives(bool corners) const;
  [[nodiscard]] std::vector<Stretch> sends(bool corners) const;

  // The position of the cell that begins at that wall, if it is within reach.
  [[nodiscard]] std::optional<int64_t> wall(int side) const;
};

}  // namespace fundal::mpi
