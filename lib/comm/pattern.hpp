// What a rank sends and receives, and where each part lies in the messages.
#pragma once

#include "comm/communicator.hpp"

namespace fundal::mpi {

// One send or receive: an array, or its listed positions along an axis.
struct Transfer {
  Array array;
  int peer = 0;
  int32_t tag = 0;
  int op = FUNDAL_OP_REPLACE;
  HeldIndex index = {};
  int axis = 0;
  int64_t positions = 0;

  // The shape of what travels, without gaps, at an address.
  [[nodiscard]] View packed(const void* address = nullptr) const {
    return dense_like(index ? with_extent(array.view, axis, positions) : array.view, address);
  }
};

struct Pattern {
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
  // Halos and boxes: shapes must be just the same, and the user knows of no tags.
  bool is_generated = false;

  // Of the first array that is on one.
  [[nodiscard]] std::optional<int> device() const;
};

// All that one rank sends to another is one message, in the order of the sends.
struct Layout {
  struct Source {
    std::size_t send;  // its number in the sender's pattern
    int64_t offset;
  };

  std::vector<int64_t> send_offsets;
  std::vector<Source> sources;  // of the receives
  std::map<int, int64_t> bytes_to;
  std::map<int, int64_t> bytes_from;
};

// Collective. Pairs each receive with its send, and refuses patterns that do not fit together.
Layout match(const Communicator& comm, const Pattern& pattern);

}  // namespace fundal::mpi
