// One way for bytes to travel between two ranks. A Round calls these in this order.
#pragma once

#include "comm/buffers.hpp"
#include "comm/post.hpp"

namespace fundal::mpi {

class Comm;
class Round;
class Transport;

// All that one rank sends another in a round, on either side.
struct Parcel {
  int peer = 0;
  int64_t bytes = 0;
  Transport* transport = nullptr;  // for one that comes in, null until its header has
  Place place = {};
  std::byte* data = nullptr;
  std::shared_ptr<void> memory = nullptr;

  // The transport's own notes.
  int tag = 0;
  Post::Done is_delivered = nullptr;
  Words details = {};
};

using Parcels = std::span<Parcel* const>;

class Transport {
 public:
  enum class Kind { messages, direct, nccl };

  virtual ~Transport() = default;
  [[nodiscard]] virtual Kind kind() const = 0;

  // A parcel that goes out has its buffer, and has yet to be packed.
  virtual void announce(Round& /*round*/, Parcel& /*parcel*/) {}

  // Their packing is in the round's queue.
  virtual void send(Round& /*round*/, Parcels /*parcels*/) {}

  // All parcels have been sent.
  virtual void launch(Round& /*round*/) {}

  // The header of a parcel has come in, with these details. This may happen during any wait.
  virtual void accept(Round& /*round*/, Parcel& /*parcel*/, Reader /*details*/) {}

  // Afterwards, work in the round's queue can read the parcel.
  virtual void collect(Round& /*round*/, Parcel& /*parcel*/) {}

  // All unpacking is in the round's queue.
  virtual void conclude(Round& /*round*/) {}
};

}  // namespace fundal::mpi
