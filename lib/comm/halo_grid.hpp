// The geometry of a halo: who the neighbours are, and which cells each gets.
#pragma once

#include <array>

#include "comm/pattern.hpp"

namespace fundal::mpi {

class HaloGrid {
 public:
  // Collective.
  HaloGrid(const Communicator& comm, int dims, const int* widths, unsigned flags);

  // Refuses an array that is too thin, and unknown flags.
  [[nodiscard]] Array checked(const View* view, fundal_type type, unsigned flags) const;

  // Adds the sends and receives that fill the ghost cells of a checked array.
  void add_faces(Pattern& pattern, const Array& array, unsigned flags) const;

 private:
  static constexpr int kMostDims = 3;
  using PerDim = std::array<int, kMostDims>;

  struct Neighbour {
    PerDim step;  // -1, 0 or 1 along each dimension
    int rank;
    int32_t send_tag;  // the tags tell the sides apart where one rank is on both
    int32_t receive_tag;
  };

  void find_neighbours(MPI_Comm comm, bool corners);
  [[nodiscard]] int first_split_axis(const View& view, unsigned flags) const;
  [[nodiscard]] Array layer(Array array, unsigned flags, const PerDim& step, int depth) const;

  std::vector<int> widths_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace fundal::mpi
