// A plain model of halos: one array for the whole grid, filled point by point, and each rank's share of it.
#pragma once

#include <array>
#include <functional>

#include "mpi/job.hpp"

namespace support {

using Point = std::array<int64_t, 4>;  // along three dimensions, and the variable

struct ModelWall {
  int condition = 0;
  bool has_plane = false;
  double number = 0;
};

struct ModelAxis {
  std::vector<int64_t> cells{1};  // of each rank
  int width = 0;
  bool is_periodic = false;
  int at = FUNDAL_AT_CENTRES;
  std::array<ModelWall, 2> walls{};

  [[nodiscard]] int64_t cells_before(std::size_t rank) const {
    return std::accumulate(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(rank), int64_t{0});
  }
  [[nodiscard]] int64_t all_cells() const { return cells_before(cells.size()); }
  [[nodiscard]] int64_t shared() const { return at == FUNDAL_AT_BOTH_FACES ? 1 : 0; }

  // In cells from the lower wall.
  [[nodiscard]] double place_of(int64_t index) const {
    return static_cast<double>(index) + (at == FUNDAL_AT_CENTRES ? 0.5 : at == FUNDAL_AT_UPPER_FACES ? 1 : 0);
  }
};

struct PointBox {
  Point begin;
  Point end;

  void for_each(const std::function<void(const Point&)>& visit) const {
    Point p;
    for (p[3] = begin[3]; p[3] < end[3]; ++p[3])
      for (p[2] = begin[2]; p[2] < end[2]; ++p[2])
        for (p[1] = begin[1]; p[1] < end[1]; ++p[1])
          for (p[0] = begin[0]; p[0] < end[0]; ++p[0]) visit(p);
  }

  [[nodiscard]] int dimensions_outside(const Point& p) const {
    int count = 0;
    for (std::size_t k = 0; k < p.size(); ++k) count += p[k] < begin[k] || p[k] >= end[k] ? 1 : 0;
    return count;
  }

  [[nodiscard]] PointBox within(const PointBox& other) const {
    PointBox result = *this;
    for (std::size_t k = 0; k < begin.size(); ++k) {
      result.begin[k] = std::max(begin[k], other.begin[k]);
      result.end[k] = std::max(result.begin[k], std::min(end[k], other.end[k]));
    }
    return result;
  }

  [[nodiscard]] PointBox with(std::size_t dim, int64_t first, int64_t past) const {
    PointBox result = *this;
    result.begin[dim] = first;
    result.end[dim] = past;
    return result;
  }
};

// Some number that depends on all of its arguments, with every bit in use.
inline double scrambled(const Point& p, int64_t salt) {
  auto bits = static_cast<std::uint64_t>(salt);
  for (const int64_t index : p)
    bits = (bits ^ (bits >> 29U) ^ static_cast<std::uint64_t>(index + 99)) * 0x9E3779B97F4A7C15U;
  return static_cast<double>(bits >> 11U) * 0x1p-50 - 4;
}

struct GridModel {
  std::size_t dims = 1;
  std::array<ModelAxis, 3> axes{};
  int64_t variables = 1;
  bool corners = false;

  // Of the rank at those coordinates, or without them of the whole grid.
  [[nodiscard]] PointBox box(const int* coordinates, bool has_ghosts) const {
    PointBox result{{0, 0, 0, 0}, {1, 1, 1, variables}};
    for (std::size_t k = 0; k < dims; ++k) {
      const ModelAxis& axis = axes[k];
      const std::size_t first = coordinates == nullptr ? 0 : unsigned_size(coordinates[k]);
      const int64_t ghosts = has_ghosts ? axis.width : 0;
      result.begin[k] = axis.cells_before(first) - ghosts;
      result.end[k] =
          axis.cells_before(coordinates == nullptr ? axis.cells.size() : first + 1) + axis.shared() + ghosts;
    }
    return result;
  }

  // With the ghosts beyond the walls, for the ranks at the ends.
  [[nodiscard]] PointBox owned_by(const int* coordinates) const {
    PointBox result = box(coordinates, false);
    for (std::size_t k = 0; k < dims; ++k) {
      const ModelAxis& axis = axes[k];
      if (!axis.is_periodic && coordinates[k] == 0) result.begin[k] -= axis.width;
      result.end[k] += !axis.is_periodic && coordinates[k] + 1 == std::ssize(axis.cells) ? axis.width : -axis.shared();
    }
    return result;
  }

  [[nodiscard]] bool is_beyond_a_wall(const Point& p) const {
    for (std::size_t k = 0; k < dims; ++k) {
      if (!axes[k].is_periodic && (p[k] < 0 || p[k] >= axes[k].all_cells() + axes[k].shared())) return true;
    }
    return false;
  }

  [[nodiscard]] double wall_term(std::size_t dim, std::size_t side, Point p) const {
    const ModelWall& wall = axes[dim].walls[side];
    p[dim] = static_cast<int64_t>(side);
    return wall.has_plane ? scrambled(p, static_cast<int64_t>(dim) + 10) : wall.number;
  }
};

// The whole grid, as one rank would have it after an exchange.
template <class Real>
class FilledGrid {
 public:
  explicit FilledGrid(const GridModel& model) : model_(model), whole_(model.box(nullptr, true)) {
    whole_.for_each([&](const Point& p) { values_.push_back(static_cast<Real>(scrambled(p, 0))); });
    const PointBox across = model.corners ? whole_ : model.box(nullptr, false);
    for (std::size_t dim = 0; dim < model.dims && !model.corners; ++dim) set_points_on_walls(dim, across, false);
    for (std::size_t dim = 0; dim < model.dims && !model.corners; ++dim) wrap(dim, across);
    for (std::size_t dim = 0; dim < model.dims; ++dim) {
      if (model.corners) set_points_on_walls(dim, across, false);
      set_points_on_walls(dim, across, true);
      set_points_beyond_walls(dim, across);
      wrap(dim, across.with(dim, whole_.begin[dim], whole_.end[dim]));
    }
  }

  Real& operator[](const Point& p) {
    int64_t offset = 0;
    for (std::size_t k = p.size(); k-- > 0;)
      offset = offset * (whole_.end[k] - whole_.begin[k]) + p[k] - whole_.begin[k];
    return values_.at(unsigned_size(offset));
  }

 private:
  Real at(Point p, std::size_t dim, int64_t index) {
    p[dim] = index;
    return (*this)[p];
  }

  void wrap(std::size_t dim, const PointBox& box) {
    const int64_t period = model_.axes[dim].all_cells();
    if (!model_.axes[dim].is_periodic) return;
    box.for_each([&](const Point& p) { (*this)[p] = at(p, dim, (p[dim] % period + period) % period); });
  }

  // `visit` gets a point, its distance beyond a wall in cells, the direction inwards, the condition and its term.
  template <class Visit>
  void for_each_near_walls(std::size_t dim, const PointBox& across, Visit visit) {
    const ModelAxis& axis = model_.axes[dim];
    for (const std::size_t side : {0U, 1U}) {
      if (axis.is_periodic || axis.walls[side].condition == 0) continue;
      across.with(dim, whole_.begin[dim], whole_.end[dim]).for_each([&](const Point& p) {
        const double distance =
            side == 0 ? -axis.place_of(p[dim]) : axis.place_of(p[dim]) - static_cast<double>(axis.all_cells());
        visit(p, distance, side == 0 ? 1 : -1, axis.walls[side].condition,
              static_cast<Real>(model_.wall_term(dim, side, p)));
      });
    }
  }

  void set_points_on_walls(std::size_t dim, const PointBox& across, bool ghosts) {
    const PointBox interior = model_.box(nullptr, false);
    for_each_near_walls(dim, across, [&](const Point& p, double distance, int inwards, int condition, Real term) {
      if (distance != 0 || ghosts != (p[dim] < 0 || p[dim] >= interior.end[dim])) return;
      if (condition == FUNDAL_WALL_VALUE) (*this)[p] = term;
      if (condition == FUNDAL_WALL_GRADIENT && ghosts) (*this)[p] = at(p, dim, p[dim] + inwards) + term;
    });
  }

  void set_points_beyond_walls(std::size_t dim, const PointBox& across) {
    for_each_near_walls(dim, across, [&](const Point& p, double distance, int inwards, int condition, Real term) {
      if (distance <= 0) return;
      const Real image = at(p, dim, p[dim] + inwards * static_cast<int64_t>(2 * distance));
      (*this)[p] = condition == FUNDAL_WALL_VALUE ? 2 * term - image : image + term * static_cast<Real>(2 * distance);
    });
  }

  const GridModel& model_;
  PointBox whole_;
  std::vector<Real> values_;
};

}  // namespace support
