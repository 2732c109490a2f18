// From one split of a global array into boxes to another. Every call is collective.
#pragma once

#include "comm/engine/plans_by_shape.hpp"
#include "views/global_boxes.hpp"

namespace fundal::mpi {

class Redistribution final : public Member {
 public:
  struct Bounds {
    const int64_t* lower;
    const int64_t* upper;
  };

  Redistribution(std::shared_ptr<Comm> shared, int dims, Bounds src, Bounds dst, int perm_length, const int* perm);
  Redistribution(MPI_Comm programs, int dims, Bounds src, Bounds dst, int perm_length, const int* perm)
      : Redistribution(Comm::of(programs), dims, src, dst, perm_length, perm) {}

  void run(const View* dst, const View* src, fundal_type type, Ordering ordering);

 private:
  void read_perm(int dims, int perm_length, const int* perm);
  [[nodiscard]] std::span<const int> order_for(const View& view) const;
  void require_shape(const View& view, const GlobalBox& box, bool is_permuted, const char* role) const;
  [[nodiscard]] Pattern pattern(std::optional<Slotted> dst, const std::optional<Slotted>& src) const;

  GlobalBox had_;
  GlobalBox wanted_;
  std::array<int, FUNDAL_MAX_RANK> order_{};  // the perm, with the further axes in their places
  int least_rank_ = 0;
  Shares shares_;
  PlansByShape plans_;
};

}  // namespace fundal::mpi
