// A grid that is split along its last axis, where each rank has a cube of five real64 variables.
#pragma once

#include "ghost_cells.hpp"
#include "ranks.hpp"

namespace bench {

constexpr int64_t kCubeVariables = 5;

struct Cube {
  explicit Cube(int64_t side);

  [[nodiscard]] fundal_halo_field field() const;

  support::Memory memory;
  fundal_view array;  // with ghost cells
};

std::string cube_name(int64_t side);

// The last axis is always periodic.
enum class Ends { periodic, walls };

struct SlabHalo : support::Owned<fundal_halo, fundal_halo_destroy> {
  explicit SlabHalo(Ranks ranks, unsigned flags = 0, Ends first_two_axes = Ends::periodic);
};

// Both parts of a complex number get the value.
void fill(const fundal_view& view, double value, fundal_stream stream = nullptr);

void require_all(const fundal_view& view, double value, const std::string& what);

// After a periodic exchange of interiors that hold their ranks' numbers.
void require_neighbours_in_ghosts(const fundal_view& array, Ranks ranks);

// Queues the maximum of all ranks' values, into one real64 on the device.
void queue_maximum(const support::Memory& result, const fundal_view& values, fundal_stream stream);

}  // namespace bench
