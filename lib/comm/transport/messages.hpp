// MPI's own messages, from device or pinned buffers. MPI knows no streams, so the host waits for the packing.
#pragma once

#include "comm/transport/transport.hpp"

namespace fundal::mpi {

class Messages final : public Transport {
 public:
  [[nodiscard]] Kind kind() const override { return Kind::messages; }
  void announce(Round& round, Parcel& parcel) override;
  void send(Round& round, Parcels parcels) override;
  void accept(Round& round, Parcel& parcel, Reader details) override;
  void collect(Round& round, Parcel& parcel) override;
  void conclude(Round& round) override;
};

}  // namespace fundal::mpi
