#include "slabs.hpp"

#include <array>

namespace bench {

using namespace support;

namespace {

fundal_view padded_cube(const void* data, int64_t side) {
  const int64_t padded = side + 2 * kGhostLayers;
  return dense(data, 8, {padded, padded, padded, kCubeVariables});
}

fundal_status create_slab_halo(fundal_halo* halo, int ranks, unsigned flags, Ends first_two_axes) {
  const std::array grid{1, 1, ranks};
  const int wraps = first_two_axes == Ends::periodic ? 1 : 0;
  const std::array periodic{wraps, wraps, 1};
  const std::array<int, 3> widths{kGhostLayers, kGhostLayers, kGhostLayers};
  MPI_Comm cart = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, grid.data(), periodic.data(), 0, &cart);
  const fundal_status status = fundal_halo_create(halo, cart, 3, widths.data(), flags);
  MPI_Comm_free(&cart);
  return status;
}

}  // namespace

Cube::Cube(int64_t side)
    : memory(8 * element_count(padded_cube(nullptr, side))), array(padded_cube(memory.data(), side)) {}

fundal_halo_field Cube::field() const {
  fundal_halo_field result{};
  result.array = array;
  result.type = FUNDAL_TYPE_REAL64;
  return result;
}

std::string cube_name(int64_t side) { return std::to_string(side) + "^3 x " + std::to_string(kCubeVariables); }

SlabHalo::SlabHalo(Ranks ranks, unsigned flags, Ends first_two_axes)
    : Owned(create_slab_halo, ranks.count, flags, first_two_axes) {}

void fill(const fundal_view& view, double value, fundal_stream stream) {
  const std::array element{value, value};
  must(fundal_fill(&view, element.data(), stream));
}

void require_all(const fundal_view& view, double value, const std::string& what) {
  for (const int reduction : {FUNDAL_REDUCE_MIN, FUNDAL_REDUCE_MAX}) {
    double result = 0;
    must(fundal_reduce(&result, reduction, &view, FUNDAL_TYPE_REAL64, nullptr));
    require(result == value, what);
  }
}

void require_neighbours_in_ghosts(const fundal_view& array, Ranks ranks) {
  for (int axis = 0; axis < 3; ++axis) {
    require_all(layers(array, axis, 0), axis == 2 ? ranks.previous() : ranks.own, "the halo");
    require_all(layers(array, axis, array.extent[axis] - kGhostLayers), axis == 2 ? ranks.next() : ranks.own,
                "the halo");
  }
}

void queue_maximum(const Memory& result, const fundal_view& values, fundal_stream stream) {
  fundal_global_reduction maximum{};
  maximum.dst = dense(result.data(), 8, {});
  maximum.src = values;
  maximum.dst_type = maximum.src_type = FUNDAL_TYPE_REAL64;
  maximum.op = FUNDAL_OP_MAX;
  must(fundal_global_reduce_into(&maximum, MPI_COMM_WORLD, FUNDAL_NO_WAIT, stream));
}

}  // namespace bench
