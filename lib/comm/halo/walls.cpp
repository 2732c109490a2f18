#include "comm/halo/walls.hpp"

namespace fundal::mpi {
namespace {

// Coordinates count half cells, so that faces have even ones and centres odd ones.
int64_t coordinate_of(const Line& line, int64_t point) {
  if (line.at == FUNDAL_AT_CENTRES) return 2 * point + 1;
  return line.at == FUNDAL_AT_UPPER_FACES ? 2 * point + 2 : 2 * point;
}

Slotted reversed(Slotted operand, int axis) {
  View& view = operand.view;
  view.data = pointer_to(address_of(view.data) + (view.extent[axis] - 1) * view.stride[axis]);
  view.stride[axis] = -view.stride[axis];
  return operand;
}

// A plane with the shape of the array: the same in each layer.
Slotted repeated(Slotted plane, const View& array, int axis) {
  View& view = plane.view;
  std::copy_backward(view.stride + axis, view.stride + view.rank, view.stride + view.rank + 1);
  view.stride[axis] = 0;
  view.rank = array.rank;
  std::ranges::copy(extents(array), view.extent);
  return plane;
}

// The parts of `points` before, within and after `middle`, without the empty ones.
std::vector<Span> cut_around(Span points, Span middle) {
  const int64_t first = std::clamp(middle.begin, points.begin, points.end);
  const int64_t past = std::clamp(middle.end, first, points.end);
  std::vector<Span> parts{{points.begin, first}, {first, past}, {past, points.end}};
  std::erase_if(parts, [](Span part) { return part.size() == 0; });
  return parts;
}

// One wall, as a rank within its reach sees it.
//
// The program may change its own points once the start is over. So a move reads either those alone, and is then done in
// the start, or none of them.
class WallMoves {
 public:
  WallMoves(const Field& field, const Wall& wall, int64_t first_cell_after)
      : field_(field),
        wall_(wall),
        line_(field.lines[wall.dim]),
        axis_(field.axis_of(wall.dim)),
        coordinate_(2 * first_cell_after) {
    require_images_in_grid();
  }

  void add_point_on_wall(Pattern& pattern) const {
    if (line_.at == FUNDAL_AT_CENTRES) return;
    const int64_t point = (coordinate_ - coordinate_of(line_, 0)) / 2;
    const Span on_wall{point, point + 1};
    const bool is_ghost = has_ghost_on_wall();
    if (!(is_ghost ? line_.whole() : line_.owned()).contains(point)) return;
    if (wall_.condition == FUNDAL_WALL_VALUE) {
      // The owner sets it before it sends it.
      add_moves(is_ghost ? pattern.after : pattern.before, on_wall, on_wall, {0, 1, 0});
    } else if (is_ghost) {
      const int64_t inner = point - step_towards(wall_.side);
      add_moves(pattern.after, on_wall, {inner, inner + 1}, {1, 1, 0});
    }
  }

  void add_points_beyond(Pattern& pattern) const {
    // A point and its image add up to this.
    const int64_t mirror = coordinate_ - coordinate_of(line_, 0);
    const auto images_of = [&](Span points) { return Span{mirror - points.end + 1, mirror - points.begin + 1}; };
    const Span beyond = wall_.side == kLower ? Span{line_.whole().begin, (mirror + 1) >> 1}
                                             : Span{(mirror >> 1) + 1, line_.whole().end};
    if (beyond.size() <= 0) return;
    for (const Span points : cut_around(beyond, images_of(line_.owned()))) {
      const auto spacings = static_cast<double>(std::abs(mirror - 2 * points.begin));
      add_moves(pattern.after, points, images_of(points),
                wall_.condition == FUNDAL_WALL_VALUE ? Weights{-1, 2, 0}
                                                     : Weights{1, spacings, 2.0 * step_towards(wall_.side)});
    }
  }

 private:
  // As in Linear.
  struct Weights {
    double scale;
    double first_factor;
    double factor_step;
  };

  using Box = std::vector<Span>;  // points along each dimension

  // The images are read in reverse.
  void add_moves(std::vector<Move>& moves, Span points, Span images, Weights weights) const {
    if (!line_.whole().contains(images)) refuse("the rank has no cells, so its array lacks the image of a ghost point");
    if (wall_.has_plane() && is_empty(wall_.term.view))
      refuse("this rank's ghost points reach the wall, but its plane is empty");
    for (const Box& box : cross_sections()) {
      const Slotted term =
          wall_.has_plane() ? part(repeated(wall_.term, field_.array.view, axis_), box, points) : wall_.term;
      moves.push_back({.dst = part(field_.array, box, points),
                       .src = reversed(part(field_.array, box, images), axis_),
                       .linear = std::make_shared<Linear>(
                           Linear{weights.scale, weights.first_factor, weights.factor_step, axis_, term})});
    }
  }

  // A face that the next rank owns is apart from the rest, unless an earlier phase has brought it.
  [[nodiscard]] std::vector<Box> cross_sections() const {
    std::vector<Box> boxes(1);
    for (const Line& line : field_.lines) {
      const bool is_whole = field_.signature.sweeps != 0 || &line == &line_;
      std::vector<Box> longer;
      for (const Span points : is_whole ? std::vector{line.whole()} : cut_around(line.interior(), line.owned())) {
        for (const Box& box : boxes) longer.emplace_back(box).push_back(points);
      }
      boxes = std::move(longer);
    }
    return boxes;
  }

  [[nodiscard]] Slotted part(Slotted operand, Box box, Span along_wall_dim) const {
    box[wall_.dim] = along_wall_dim;
    for (std::size_t dim = 0; dim < box.size(); ++dim) operand = field_.at(operand, dim, box[dim]);
    return operand;
  }

  [[nodiscard]] bool has_ghost_on_wall() const {
    return line_.at == (wall_.side == kLower ? FUNDAL_AT_UPPER_FACES : FUNDAL_AT_LOWER_FACES);
  }

  // In so short a grid, every rank sees both walls, and all refuse together.
  void require_images_in_grid() const {
    const std::optional<int64_t> other_wall = line_.wall(1 - wall_.side);
    if (!other_wall) return;
    const int64_t cells = std::abs(*other_wall - coordinate_ / 2);
    if (line_.width - (has_ghost_on_wall() ? 1 : 0) <= cells) return;
    refuse(text("the images of {} ghost layers lie outside the grid, which has {} cells", line_.width, cells));
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "at {}, {}", Field::wall_name(wall_.dim, wall_.side), reason);
  }

  const Field& field_;
  const Wall& wall_;
  const Line& line_;
  int axis_;
  int64_t coordinate_;
};

bool has_cross_section(const Field& field, std::size_t dim) {
  View view = with_extent(field.array.view, field.axis_of(dim), 1);
  for (std::size_t other = 0; other < field.lines.size() && field.signature.sweeps == 0; ++other) {
    if (other != dim) view.extent[field.axis_of(other)] = field.lines[other].interior().size();
  }
  return !is_empty(view);
}

}  // namespace

// In a short grid, a point on one wall is the image of a point beyond the other.
void add_walls(Pattern& pattern, const Field& field, std::size_t dim) {
  if (!has_cross_section(field, dim)) return;
  std::vector<WallMoves> walls;
  for (const Wall& wall : field.walls) {
    const std::optional<int64_t> position = wall.dim == dim ? field.lines[dim].wall(wall.side) : std::nullopt;
    if (position) walls.emplace_back(field, wall, *position);
  }
  for (const WallMoves& wall : walls) wall.add_point_on_wall(pattern);
  for (const WallMoves& wall : walls) wall.add_points_beyond(pattern);
}

}  // namespace fundal::mpi
