// The ghost cells of arrays on a Cartesian grid of ranks. Every member is collective.
#pragma once

#include "comm/halo_grid.hpp"
#include "comm/plans_by_shape.hpp"

namespace fundal::mpi {

class Halo {
 public:
  Halo(MPI_Comm comm, int dims, const int* widths, unsigned flags)
      : comm_(comm, Communicator::Use::duplicate), grid_(comm_, dims, widths, flags), plans_by_shape_(comm_) {}

  void exchange(const View* view, fundal_type type, unsigned flags, fundal_stream stream);

  void add(const View* view, fundal_type type, unsigned flags);
  void remove(const void* data);
  void start(fundal_stream stream);
  void finish(fundal_stream stream);
  void require_idle() const { require_under_way(plan_.get(), false); }

 private:
  struct Field {
    const void* data;  // as the program knows it, which for a twin is the host's address
    Array array;
    unsigned flags;
  };

  Communicator comm_;
  HaloGrid grid_;
  PlansByShape plans_by_shape_;

  std::vector<Field> fields_;
  int64_t removed_unasked_ = 0;  // freed arrays that went with another, and whose own remove may still come
  Pattern pattern_;
  std::unique_ptr<Plan> plan_;  // made by the first start after the fields have changed
};

}  // namespace fundal::mpi
