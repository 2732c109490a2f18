// NCCL, or under HIP RCCL, loaded at run time. Its sends and receives are ordered on a stream, and can be captured.
//
// Its kernels wait for their peers' on the GPU, where nobody could tell them of a failure. So the hosts vote first.
#pragma once

#include "comm/transport/transport.hpp"

namespace fundal::mpi {

class Nccl final : public Transport {
 public:
  // Collective.
  Nccl(Comm& comm, int device);

  [[nodiscard]] int device() const { return device_; }

  // Its own stream joins a capture, and until that ends serves no other work.
  void require_free_for(Queue queue) const;

  [[nodiscard]] Kind kind() const override { return Kind::nccl; }
  void launch(Round& round) override;

  // As for Ballot, on memory of its device, straight after a vote.
  void combine(Queue queue, std::span<int64_t> words, bool adds);

 private:
  class Connection;

  // Calls `enqueue(stream)` for work that follows the queue's, and returns the event at its end.
  Event beside(Queue queue, const std::function<void(NativeStream)>& enqueue);

  Comm& comm_;
  int device_;
  std::shared_ptr<Connection> connection_;  // graphs hold it too
};

}  // namespace fundal::mpi
