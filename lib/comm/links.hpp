// The buffers between a rank and its peers, and the messages that pass them on.
//
// On the message route each side has a buffer, and MPI copies one to the other. On the direct route, between ranks of a
// node, the sender packs straight into the receiver's device buffer. MPI then carries only a notice that the buffer is
// full, and a release when it has been unpacked, which the sender awaits before it packs again.
#pragma once

#include "comm/pattern.hpp"

namespace fundal::mpi {

class Links {
 public:
  // Collective. Chooses each link's route and allocates its buffers. `device` is that of the arrays. Links that exist
  // at the same time on a communicator have different channels.
  Links(const Communicator& comm, int channel, const Layout& layout, std::optional<int> device);

  [[nodiscard]] std::optional<int> device() const { return device_; }
  [[nodiscard]] bool sends_directly_to(int peer) const { return outgoing_.at(peer).is_direct; }
  [[nodiscard]] bool receives_directly_from(int peer) const { return incoming_.at(peer).is_direct; }
  [[nodiscard]] std::byte* outbox(int peer);
  [[nodiscard]] std::byte* inbox(int peer);

  // A round is: expect_all; for each peer await_room and send; for each peer await_message; end_round.
  void expect_all();
  void await_room(int peer);
  // Without data the message is empty, so that the peer fails too and does not wait for ever.
  void send(int peer, bool has_data);
  void await_message(int peer);
  void end_round();

 private:
  enum class Signal { data, release, closed };

  struct Link {
    int64_t bytes = 0;
    Buffer buffer = {};
    bool is_direct = false;
    bool awaits_release = false;
    char notice = 0;
    std::vector<MPI_Request> requests = {};

    // What MPI carries, in pieces that it can count.
    [[nodiscard]] std::vector<std::span<std::byte>> pieces();
  };

  void connect_directly();
  void log_routes(int space_of_messages) const;
  void disconnect();
  std::byte* own_buffer();
  [[nodiscard]] int tag(Signal signal) const;
  void signal(int peer, Signal signal, int bytes) const;
  int await_signal(int peer, Signal signal) const;

  const Communicator& comm_;
  int channel_;
  std::optional<int> device_;
  std::map<int, Link> outgoing_;
  std::map<int, Link> incoming_;
  Link own_;                     // for what a rank sends itself and cannot copy directly
  BeforeMpiEnds disconnection_;  // last, so that it runs while the links exist
};

}  // namespace fundal::mpi
