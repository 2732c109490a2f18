// An array on a halo's grid, with all that the program has said of it.
#pragma once

#include "comm/halo/grid.hpp"
#include "fundal_mpi.h"
#include "operations/move.hpp"

namespace fundal::mpi {

struct Wall {
  std::size_t dim;
  int side;
  int condition;
  double number;
  Slotted term;       // the plane, or of rank 0 for the number
  const void* named;  // the plane's address as the program gave it

  [[nodiscard]] bool has_plane() const { return term.view.rank > 0; }
};

// What neighbours must agree on.
struct Signature {
  int64_t type;
  int64_t element_size;
  int64_t rank;
  int64_t first_axis;  // the first that is split
  int64_t accumulates;
  int64_t sweeps;  // the dimensions are filled one after another, as walls with corners need
  std::array<int64_t, kMostDims> at;

  bool operator==(const Signature&) const = default;

  // All but `at`.
  [[nodiscard]] std::string text() const;
};

struct Field {
  // Refuses what this rank can see to be wrong. The lines know nothing of other ranks until a Survey tells them.
  Field(Submission& call, const Grid& grid, const fundal_halo_field& given, bool accumulates);

  [[nodiscard]] int axis_of(std::size_t dim) const {
    return static_cast<int>(signature.first_axis) + static_cast<int>(dim);
  }

  // The part of an operand of the array's shape that has those positions along a dimension.
  [[nodiscard]] Slotted at(const Slotted& operand, std::size_t dim, Span points) const {
    return operand.section(axis_of(dim), points.begin + lines[dim].width, points.end + lines[dim].width);
  }

  // "the upper wall of dimension 2"
  static std::string wall_name(std::size_t dim, int side);

  Slotted array;
  const void* named;  // the array's address as the program gave it
  Signature signature;
  std::vector<Line> lines;
  std::vector<Wall> walls;  // those with a condition, by dimension and side
  bool corners;
};

}  // namespace fundal::mpi
