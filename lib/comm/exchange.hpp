// A pattern that the program lists itself.
#pragma once

#include "comm/plan.hpp"

namespace fundal::mpi {

class Exchange {
 public:
  // The arguments that sends and receives have in common.
  struct Request {
    const View* array;
    fundal_type type;
    int rank;
    int32_t tag;
    fundal_index index;
    int axis;
  };

  explicit Exchange(MPI_Comm comm) : comm_(comm, Communicator::Use::duplicate) {}

  void send(const Request& request);
  void receive(const Request& request, const int* perm, int op);
  void start(fundal_stream stream);
  void finish(fundal_stream stream);
  void require_idle() const { require_under_way(plan_.get(), false); }

 private:
  [[nodiscard]] Transfer checked(const Request& request, const Array& array) const;

  Communicator comm_;
  Pattern pattern_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace fundal::mpi
