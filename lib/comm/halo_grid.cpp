#include "comm/halo_grid.hpp"

#include <algorithm>

#include "base/required.hpp"
#include "fundal_mpi.h"

namespace fundal::mpi {

HaloGrid::HaloGrid(const Communicator& comm, int dims, const int* widths, unsigned flags) {
  int topology = MPI_UNDEFINED;
  check_mpi(MPI_Topo_test(comm.handle(), &topology), "MPI_Topo_test");
  if (topology != MPI_CART) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is not Cartesian; make one with MPI_Cart_create");
  }
  int grid_dims = 0;
  check_mpi(MPI_Cartdim_get(comm.handle(), &grid_dims), "MPI_Cartdim_get");

  comm.together([&] {
    require_flags(flags, FUNDAL_HALO_CORNERS);
    if (dims > 0) widths_.assign(&required(widths, "widths"), widths + std::min(dims, FUNDAL_MAX_RANK));
    if (dims == grid_dims && dims >= 1 && dims <= kMostDims && std::ranges::min(widths_) >= 0) return;
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "widths={} must have a width of 0 or more for each of the communicator's {} dimensions (1 to {})",
         list_text<int>(widths_), grid_dims, kMostDims);
  });

  Words choices(widths_.begin(), widths_.end());
  choices.push_back(flags);
  comm.require_alike(choices, text("widths={} or corners", list_text<int>(widths_)));
  find_neighbours(comm.handle(), flags != 0);
}

void HaloGrid::find_neighbours(MPI_Comm comm, bool corners) {
  PerDim ranks{};
  PerDim is_periodic{};
  PerDim here{};
  check_mpi(MPI_Cart_get(comm, static_cast<int>(widths_.size()), ranks.data(), is_periodic.data(), here.data()),
            "MPI_Cart_get");

  // A direction is a number in base 3, with a digit for each dimension.
  int directions = 1;
  for (std::size_t k = 0; k < widths_.size(); ++k) directions *= 3;
  for (int direction = 0; direction < directions; ++direction) {
    Neighbour neighbour{{}, 0, direction, directions - 1 - direction};
    PerDim there{};
    bool exists = true;
    int digits = direction;
    for (std::size_t k = 0; k < widths_.size(); ++k, digits /= 3) {
      neighbour.step[k] = digits % 3 - 1;
      there[k] = here[k] + neighbour.step[k];
      const bool is_inside = is_periodic[k] != 0 || (there[k] >= 0 && there[k] < ranks[k]);
      exists = exists && is_inside && (neighbour.step[k] == 0 || widths_[k] > 0);
    }
    const auto steps = kMostDims - std::ranges::count(neighbour.step, 0);
    if (!exists || steps == 0 || (steps > 1 && !corners)) continue;
    check_mpi(MPI_Cart_rank(comm, there.data(), &neighbour.rank), "MPI_Cart_rank");
    neighbours_.push_back(neighbour);
  }
}

Array HaloGrid::checked(const View* view, fundal_type type, unsigned flags) const {
  require_flags(flags, FUNDAL_HALO_VARIABLES_FIRST);
  const Array array = resolved_destination(view, type, "array");
  if (array.view.rank < std::ssize(widths_)) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the array of shape {} has fewer dimensions than the communicator",
         shape_text(array.view));
  }
  int axis = first_split_axis(array.view, flags);
  for (const int64_t width : widths_) {
    if (array.view.extent[axis++] >= 3 * width) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array of shape {} has an interior thinner than the widths {}",
         shape_text(array.view), list_text<int>(widths_));
  }
  return array;
}

void HaloGrid::add_faces(Pattern& pattern, const Array& array, unsigned flags) const {
  pattern.is_generated = true;
  for (const Neighbour& neighbour : neighbours_) {
    pattern.sends.push_back({layer(array, flags, neighbour.step, 1), neighbour.rank, neighbour.send_tag});
    pattern.receives.push_back({layer(array, flags, neighbour.step, 0), neighbour.rank, neighbour.receive_tag});
  }
}

int HaloGrid::first_split_axis(const View& view, unsigned flags) const {
  return (flags & FUNDAL_HALO_VARIABLES_FIRST) != 0 ? view.rank - static_cast<int>(widths_.size()) : 0;
}

// One width thick and `depth` widths in from the side where the step is not 0; the interior along the other dimensions.
Array HaloGrid::layer(Array array, unsigned flags, const PerDim& step, int depth) const {
  int axis = first_split_axis(array.view, flags);
  for (std::size_t k = 0; k < widths_.size(); ++k, ++axis) {
    const int64_t width = widths_[k];
    const int64_t extent = array.view.extent[axis];
    if (step[k] == 0) array = array.section(axis, width, extent - 2 * width);
    if (step[k] < 0) array = array.section(axis, depth * width, width);
    if (step[k] > 0) array = array.section(axis, extent - (depth + 1) * width, width);
  }
  return array;
}

}  // namespace fundal::mpi
