// From one split of a global array into boxes to another. Every member is collective.
#pragma once

#include "comm/plans_by_shape.hpp"
#include "views/global_boxes.hpp"

namespace fundal::mpi {

class Redistribution {
 public:
  struct Bounds {
    const int64_t* lower;
    const int64_t* upper;
  };

  Redistribution(MPI_Comm comm, int dims, Bounds src, Bounds dst, int perm_length, const int* perm);

  void run(const View* dst, const View* src, fundal_type type, fundal_stream stream);
  void require_idle() const {}  // no call leaves work under way

 private:
  [[nodiscard]] std::span<const int> order_for(const View& view) const;
  void require_shape(const View& view, const GlobalBox& box, bool is_permuted, const char* role) const;
  [[nodiscard]] Pattern make_pattern(Array dst, const Array& src) const;

  Communicator comm_;
  GlobalBox had_;
  GlobalBox wanted_;
  std::array<int, FUNDAL_MAX_RANK> order_{};  // the perm, with the further axes in their places
  int least_rank_ = 0;
  Shares shares_;
  PlansByShape plans_;
};

}  // namespace fundal::mpi
