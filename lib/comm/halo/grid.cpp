#include "comm/halo/grid.hpp"

#include "base/required.hpp"

namespace fundal::mpi {

Grid::Grid(Comm& comm, int dims, const int* widths, unsigned flags) : corners(flags != 0) {
  int topology = MPI_UNDEFINED;
  check_mpi(MPI_Topo_test(comm.handle(), &topology), "MPI_Topo_test");
  if (topology != MPI_CART) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is not Cartesian; make one with MPI_Cart_create");
  }
  int grid_dims = 0;
  check_mpi(MPI_Cartdim_get(comm.handle(), &grid_dims), "MPI_Cartdim_get");

  std::vector<int> given;
  const std::optional<Error> failure = failure_of([&] {
    require_flags(flags, FUNDAL_HALO_CORNERS);
    if (dims > 0) given.assign(&required(widths, "widths"), widths + std::min(dims, FUNDAL_MAX_RANK));
    if (dims == grid_dims && dims >= 1 && dims <= kMostDims && std::ranges::min(given) >= 0) return;
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "widths={} must have a width of 0 or more for each of the communicator's {} dimensions (1 to {})",
         list_text<int>(given), grid_dims, kMostDims);
  });
  const Comm::Turn turn(comm);
  comm.vote({failure, text("widths={} {} corners", list_text<int>(given), corners ? "with" : "without")});

  std::array<int, kMostDims> ranks{};
  std::array<int, kMostDims> is_periodic{};
  std::array<int, kMostDims> here{};
  check_mpi(MPI_Cart_get(comm.handle(), dims, ranks.data(), is_periodic.data(), here.data()), "MPI_Cart_get");
  int rank_stride = comm.size();  // MPI numbers the ranks with the last dimension changing fastest
  for (std::size_t k = 0; k < given.size(); ++k) {
    rank_stride /= ranks[k];
    rows.push_back({given[k], is_periodic[k] != 0, ranks[k], here[k], rank_stride});
  }
}

}  // namespace fundal::mpi
