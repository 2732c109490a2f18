// What a rank sends and receives, and where each part lies in the parcels.
#pragma once

#include "comm/comm.hpp"
#include "operations/index.hpp"
#include "operations/move.hpp"

namespace fundal::mpi {

// One send or receive: an array, or its listed positions along an axis.
struct Transfer {
  Slotted array;
  int peer = 0;
  int32_t tag = 0;
  int op = FUNDAL_OP_REPLACE;
  std::shared_ptr<Index> index = nullptr;
  int axis = 0;

  // The shape of what travels, without gaps, at an address.
  [[nodiscard]] View packed(const void* address = nullptr) const {
    return dense_like(index ? with_extent(array.view, axis, index->size()) : array.view, address);
  }
};

// Its effect is that of doing these in turn, with all sends reading before any receive writes.
struct Pattern {
  std::vector<Move> before;
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
  std::vector<Move> after;

  int slots = 1;            // its operands use those below this
  std::string description;  // as in Traffic

  // Of the first array that is on one.
  [[nodiscard]] std::optional<int> device() const;

  // Each receive goes back to where it came from, and is combined there.
  void reverse(int op);
};

// All that one rank sends to another is one parcel, in the order of the sends.
struct Layout {
  struct Source {
    std::size_t send;  // its number in the sender's pattern; needed only if that is this rank
    int64_t offset;
  };

  std::vector<int64_t> send_offsets;
  std::vector<Source> sources;  // of the receives
  std::map<int, int64_t> bytes_to;
  std::map<int, int64_t> bytes_from;

  // For a pattern whose receives from each rank are in the order of that rank's sends.
  static Layout in_order(const Pattern& pattern, int rank);

  // Collective. Pairs each receive with the send of its tag, and refuses patterns that do not fit together.
  static Layout by_tags(const Pattern& pattern, Comm& comm);
};

// That of its allocation; 0 for memory that is not ours.
inline int64_t serial_of(const Operand& array) { return array.allocation ? array.allocation->serial : 0; }

inline std::optional<int> device_of(const Operand& array) {
  return array.place().on_gpu() ? std::optional(array.place().device) : std::nullopt;
}

// "real64", or "elements of 24 bytes"
std::string element_text(const Operand& array);

}  // namespace fundal::mpi
