// The direct route, between ranks of a node. The sender packs into its own device buffer and lends that, and the
// receiver unpacks straight from it. MPI carries only the header, and a receipt that ends the loan.
#pragma once

#include "comm/transport/peer_memory.hpp"
#include "comm/transport/transport.hpp"

namespace fundal::mpi {

class Direct final : public Transport {
 public:
  enum class Link {
    none,     // another node, or the route is switched off
    refused,  // the system does not let the two share memory
    memory,
    memory_and_events,
  };

  // Collective, after a vote. Tries out each link of the node, from this device.
  Direct(Comm& comm, int device);

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] Link link_with(int peer) const;

  [[nodiscard]] Kind kind() const override { return Kind::direct; }
  void send(Round& round, Parcels parcels) override;
  void accept(Round& round, Parcel& parcel, Reader details) override;
  void collect(Round& round, Parcel& parcel) override;
  void conclude(Round& round) override;

  void read_receipts();

  // Whether a round that is over on this rank has a buffer out on loan.
  [[nodiscard]] bool awaits_receipts() const;
  void forget_loans() { loans_.clear(); }

  // Closes the peers' buffers, as far as no round is using them.
  void stop_reading() { borrowed_.clear(); }

 private:
  struct Loan {
    std::shared_ptr<Buffers::Lease> lease;
    int borrowers = 0;
    bool is_over_here = false;
  };

  struct Borrowed {
    int64_t serial = 0;
    std::shared_ptr<std::byte> slab;
  };

  Words describe_end_of_work(Round& round, bool may_use_event);

  Comm& comm_;
  int device_;
  std::map<int, Link> links_;
  Signals signals_;
  std::map<Address, Loan> loans_;     // by the address of their receipts, from any peer
  std::map<int, Borrowed> borrowed_;  // each peer's latest buffer
  int64_t shared_serial_ = 0;         // of our own latest
  SharedAddress shared_start_{};      // of its slab
  const std::byte* slab_ = nullptr;
};

}  // namespace fundal::mpi
