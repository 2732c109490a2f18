// Halos with walls, and sums of ghost cells into their owners.
#include <array>

#include "mpi_groups.hpp"
#include "slabs.hpp"

namespace bench {

using namespace support;

namespace {

using HaloCall = decltype(&fundal_halo_exchange_with);

// A cube of one size with its periodic halo, whose exchange is the baseline.
struct GridCase {
  GridCase(Ranks ranks, int64_t cube_side, unsigned halo_flags)
      : side(cube_side), flags(halo_flags), cube(side), periodic(ranks, flags) {}

  [[nodiscard]] bool has_corners() const { return flags == FUNDAL_HALO_CORNERS; }

  // As many cells along each axis as there are ghost layers.
  [[nodiscard]] fundal_view corner(int64_t first) const {
    fundal_view cells = cube.array;
    for (int axis = 0; axis < 3; ++axis) cells = section(cells, axis, first, kGhostLayers);
    return cells;
  }

  int64_t side;
  unsigned flags;
  Cube cube;
  SlabHalo periodic;
};

void for_each_case(const Job& job, const std::function<void(const GridCase&)>& measure) {
  for (const int64_t side : job.vendor != nullptr ? Extents{256, 64} : Extents{64}) {
    for (const unsigned flags : {0U, unsigned{FUNDAL_HALO_CORNERS}}) measure(GridCase(job.ranks, side, flags));
  }
}

// `check` is given the call, and sets the values before it.
void add_grid_rows(Job& job, const GridCase& grid, HaloCall call, fundal_halo halo, const fundal_halo_field& field,
                   const std::function<void(const Action&)>& check) {
  const Stream stream;
  const fundal_halo_field plain = grid.cube.field();
  fill(plain.array, 0);
  for (const unsigned flags : {0U, unsigned{FUNDAL_NO_WAIT}}) {
    const Action ours = [&] { must(call(halo, &field, flags, stream)); };
    const Seconds seconds =
        time_in_a_row(stream, ours, [&] { must(fundal_halo_exchange_with(grid.periodic, &plain, flags, stream)); });
    check([&] {
      ours();
      stream.sync();
    });
    job.report.add_time(
        cube_name(grid.side) + (grid.has_corners() ? ", corners" : "") + (flags != 0 ? ", without waiting" : ""),
        seconds.ours, seconds.baseline);
  }
}

}  // namespace

void walls(Job& job) {
  job.report.begin_group("walls on the first two axes", "the periodic exchange, with the same options");
  constexpr double kOnWall = 100;
  const fundal_wall fixed{FUNDAL_WALL_VALUE, FUNDAL_TYPE_REAL64, kOnWall, {}, 0};
  const fundal_wall insulated{FUNDAL_WALL_GRADIENT, FUNDAL_TYPE_REAL64, 0, {}, 0};
  const std::array<fundal_wall, 6> conditions{fixed, fixed, insulated, insulated};
  const Ranks ranks = job.ranks;

  for_each_case(job, [&](const GridCase& grid) {
    const SlabHalo walled(ranks, grid.flags, Ends::walls);
    fundal_halo_field field = grid.cube.field();
    field.wall_count = conditions.size();
    field.walls = conditions.data();
    add_grid_rows(job, grid, fundal_halo_exchange_with, walled, field, [&](const Action& exchange) {
      fill(field.array, -1);
      fill(interior(field.array), ranks.own);
      exchange();
      for (const int64_t first : {int64_t{0}, grid.side + kGhostLayers}) {
        const int neighbour = first == 0 ? ranks.previous() : ranks.next();
        require_all(layers(field.array, 0, first), 2 * kOnWall - ranks.own, "a wall with a value");
        require_all(layers(field.array, 1, first), ranks.own, "a wall with a gradient");
        require_all(layers(field.array, 2, first), neighbour, "the halo between walls");
        require_all(grid.corner(first), grid.has_corners() ? 2 * kOnWall - neighbour : -1, "the corners of walls");
      }
    });
  });
}

void accumulating(Job& job) {
  job.report.begin_group("accumulate", "the exchange, with the same options");
  for_each_case(job, [&](const GridCase& grid) {
    const fundal_halo_field field = grid.cube.field();
    const fundal_view cells = interior(field.array);
    const int64_t with_ghosts = grid.has_corners()
                                    ? element_count(field.array)
                                    : element_count(cells) + 6 * element_count(layers(field.array, 0, 0));
    add_grid_rows(job, grid, fundal_halo_accumulate, grid.periodic, field, [&](const Action& accumulate) {
      fill(field.array, 1);
      accumulate();
      double total = 0;
      must(fundal_reduce(&total, FUNDAL_REDUCE_SUM, &cells, FUNDAL_TYPE_REAL64, nullptr));
      require(total == static_cast<double>(with_ghosts), "the total after accumulating");
      // A cell in a corner is a ghost beyond three faces, and with corners also beyond three edges and a vertex.
      for (const int64_t first : {kGhostLayers, grid.side})
        require_all(grid.corner(first), grid.has_corners() ? 8 : 4, "accumulating");
    });
  });
}

}  // namespace bench
