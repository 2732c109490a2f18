// Device memory and events that the processes of a node show each other.
#pragma once

#include "comm/buffers.hpp"
#include "comm/words.hpp"

namespace fundal::mpi {

// Platforms share whole slabs, so an address is a key and an offset.
struct SharedAddress {
  SharingKey key;
  int64_t offset;

  // For memory from one of our device pools.
  static SharedAddress of(Runtime& runtime, int device, const std::byte* address);

  void write(Words& words) const;
  static SharedAddress read(Reader& reader);
};

// Another process's slab, as if it were on a device of this one. It is closed once the device has done with it.
std::shared_ptr<std::byte> open_slab(Runtime& runtime, int device, const SharingKey& key);

// Events by which one process's stream waits for another's, with neither host waiting.
class Signals {
 public:
  Signals(Runtime& runtime, int device) : runtime_(runtime), device_(device) {}

  // Describes the present end of the queue's work. A queue of no work is described by kNone alone.
  static constexpr int64_t kNone = -1;
  void record(Queue queue, Words& description);

  // The event for what a peer has described, or null.
  Event open(int peer, Reader& description);

 private:
  struct Signal {
    Event event;
    SharingKey key;
    NativeStream stream;
  };

  Event owned(NativeEvent event) const;

  Runtime& runtime_;
  int device_;
  std::vector<Signal> ring_;
  std::size_t records_ = 0;
  std::map<std::pair<int, SharingKey>, Event> opened_;
};

}  // namespace fundal::mpi
