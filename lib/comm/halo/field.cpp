#include "comm/halo/field.hpp"

#include "base/required.hpp"
#include "comm/engine/pattern.hpp"
#include "views/element_type.hpp"

namespace fundal::mpi {
namespace {

int placement(const fundal_halo_field& given, std::size_t dim, std::size_t dims) {
  if (given.at_count == 0) return FUNDAL_AT_CENTRES;
  if (std::cmp_not_equal(given.at_count, dims)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "at has {} entries, but the halo has {} dimensions", given.at_count, dims);
  }
  const int at = (&required(given.at, "at"))[dim];
  if (at >= FUNDAL_AT_CENTRES && at <= FUNDAL_AT_BOTH_FACES) return at;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "at={} for dimension {} is not a FUNDAL_AT_ constant", constant_text(at), dim + 1);
}

View without_axis(View view, int axis) {
  std::copy(view.extent + axis + 1, view.extent + view.rank, view.extent + axis);
  std::copy(view.stride + axis + 1, view.stride + view.rank, view.stride + axis);
  --view.rank;
  return view;
}

Operand checked_plane(Submission& call, const Field& field, std::size_t dim, const fundal_wall& given) {
  if (given.serial != 0 && !call.services().registry.is_live(given.plane.data, given.serial)) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the plane has been freed, resized or replaced since the wall was made");
  }
  const Operand plane = call.source(given.plane, given.type, "plane");
  if (plane.type != field.array.type) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the plane is {}, but the array is {}", element_text(plane),
         element_text(field.array));
  }
  checked_type(plane.view, plane.type, "plane");
  const View wanted = without_axis(field.array.view, field.axis_of(dim));
  if (!same_shape(plane.view, wanted)) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the plane has shape {}, but the array of shape {} needs {}, with its ghost points",
         shape_text(plane.view), shape_text(field.array.view), shape_text(wanted));
  }
  return plane;
}

// Ranks far from the wall check it too, so that all refuse together; but they may pass an empty plane.
Wall checked_wall(Submission& call, const Field& field, std::size_t dim, int side, const fundal_wall& given) {
  if (given.condition != FUNDAL_WALL_VALUE && given.condition != FUNDAL_WALL_GRADIENT) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "condition={} is not a FUNDAL_WALL_ constant", constant_text(given.condition));
  }
  if (field.array.type != FUNDAL_TYPE_REAL32 && field.array.type != FUNDAL_TYPE_REAL64) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array has {}, but walls need real32 or real64", element_text(field.array));
  }
  checked_type(field.array.view, field.array.type, "array");
  Wall wall{dim, side, given.condition, given.number, {}, given.plane.data};
  if (given.plane.rank == 0) return wall;

  if (given.plane.data != nullptr) validate(given.plane, "plane");
  if ((given.plane.data == nullptr || is_empty(given.plane)) && field.lines[dim].has(step_towards(side))) {
    wall.term.view = byte_view(nullptr, 0);
  } else {
    wall.term = {checked_plane(call, field, dim, given)};
  }
  return wall;
}

void add_walls(Submission& call, Field& field, const fundal_halo_field& given) {
  if (given.wall_count == 0) return;
  if (std::cmp_not_equal(given.wall_count, 2 * field.lines.size())) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "walls must have a lower and an upper wall for each of {} dimensions",
         field.lines.size());
  }
  const fundal_wall* next = &required(given.walls, "walls");
  for (std::size_t dim = 0; dim < field.lines.size(); ++dim) {
    for (const int side : kSides) {
      const fundal_wall& wall = *next++;
      if (wall.condition == 0 || field.lines[dim].is_periodic) continue;
      field.lines[dim].has_condition.at(static_cast<std::size_t>(side)) = true;
      try {
        field.walls.push_back(checked_wall(call, field, dim, side, wall));
      } catch (const Error& error) {
        fail(error.status(), "at {}, {}", Field::wall_name(dim, side), error.what());
      }
    }
  }
}

}  // namespace

std::string Signature::text() const {
  const Operand element{
      {}, dense_view(nullptr, static_cast<std::size_t>(element_size), 0, nullptr), static_cast<fundal_type>(type)};
  return fundal::text("{} {} in {} dimensions{}{}", accumulates != 0 ? "accumulating" : "exchanging",
                      element_text(element), rank, first_axis != 0 ? " with variables first" : "",
                      sweeps != 0 ? ", with walls" : "");
}

Field::Field(Submission& call, const Grid& grid, const fundal_halo_field& given, bool accumulates)
    : array{call.destination(given.array, given.type, "array")},
      named(given.array.data),
      signature{},
      corners(grid.corners) {
  const View& view = array.view;
  const std::size_t dims = grid.rows.size();
  require_flags(given.flags, FUNDAL_HALO_VARIABLES_FIRST);
  if (std::cmp_less(view.rank, dims)) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the array of shape {} has fewer dimensions than the communicator",
         shape_text(view));
  }
  if (accumulates) {
    checked_op(FUNDAL_OP_SUM, view, array.type, "array");
    if (given.wall_count != 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "accumulating takes no walls");
  }
  const bool has_ends = !std::ranges::all_of(grid.rows, &Row::is_periodic);
  signature = {array.type,
               element_size(view),
               view.rank,
               given.flags != 0 ? view.rank - std::ssize(grid.rows) : 0,
               accumulates ? 1 : 0,
               corners && has_ends && given.wall_count != 0 ? 1 : 0,
               {}};

  lines.reserve(dims);
  for (std::size_t dim = 0; dim < dims; ++dim) {
    Line& line = lines.emplace_back(Line{grid.rows[dim], placement(given, dim, dims)});
    signature.at[dim] = line.at;
    line.cells = view.extent[axis_of(dim)] - line.whole().size();
    if (line.cells >= 0) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the array of shape {} has no room for {} ghost layers at both ends of dimension {}", shape_text(view),
         line.width, axis_of(dim) + 1);
  }
  add_walls(call, *this, given);
}

std::string Field::wall_name(std::size_t dim, int side) {
  return text("the {} wall of dimension {}", side_name(side), dim + 1);
}

}  // namespace fundal::mpi
