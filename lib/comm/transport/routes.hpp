// Which transport serves each peer of a communicator.
#pragma once

#include "comm/transport/direct.hpp"
#include "comm/transport/messages.hpp"
#include "comm/transport/nccl.hpp"

namespace fundal::mpi {

class Routes {
 public:
  explicit Routes(Comm& comm) : comm_(comm) {}

  // Collective, and at least a vote, in which all must give the same `purpose`. Finds the routes from each rank's
  // current device, unless that has been done.
  void connect(const std::string& purpose);

  // Null unless it is switched on. The first call is collective if it is.
  Nccl* nccl();

  // `device` is that of the arrays. `waits` says whether the host may wait for the packing anyway.
  Transport& transport_to(int peer, std::optional<int> device, bool waits);
  Transport& transport(Transport::Kind kind);
  [[nodiscard]] std::vector<Transport*> transports();
  [[nodiscard]] bool may_be_direct(int peer) const;

  // Where the buffer of a message to or from a peer belongs.
  [[nodiscard]] Place place_for_message(int peer, std::optional<int> device) const;

  // The direct route's loans; see there.
  void read_receipts();
  void await_receipts();
  void forget_loans();
  void stop_reading();

 private:
  Comm& comm_;
  std::optional<int> device_;  // once connected
  bool mpi_takes_device_memory_ = false;
  Messages messages_;
  std::unique_ptr<Direct> direct_;
  std::unique_ptr<Nccl> nccl_;
};

// Whether the MPI library in this process takes our device memory.
bool mpi_takes_device_memory(const Runtime& runtime);

}  // namespace fundal::mpi
