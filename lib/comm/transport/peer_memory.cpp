#include "comm/transport/peer_memory.hpp"

#include "comm/mpi_state.hpp"

namespace fundal::mpi {
namespace {

// A peer that is slow to read a description waits for the event's latest record instead, which is later than it need
// be. Hosts are never this many signals apart.
constexpr std::size_t kSignalsInRing = 16;

// HIP opens a slab only once in a process, whichever communicators want it.
struct OpenSlabs {
  std::mutex mutex;
  std::map<std::pair<int, SharingKey>, std::weak_ptr<std::byte>> by_key;
};

OpenSlabs& open_slabs = *new OpenSlabs;

}  // namespace

SharedAddress SharedAddress::of(Runtime& runtime, int device, const std::byte* address) {
  std::byte* const slab = runtime.pools.slab_start(address_of(address));
  return {runtime.backend.share(device, slab), address - slab};
}

void SharedAddress::write(Words& words) const {
  append_bytes(words, key);
  words.push_back(offset);
}

SharedAddress SharedAddress::read(Reader& reader) { return {reader.bytes<SharingKey>(), reader.word()}; }

std::shared_ptr<std::byte> open_slab(Runtime& runtime, int device, const SharingKey& key) {
  const std::scoped_lock lock(open_slabs.mutex);
  std::erase_if(open_slabs.by_key, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<std::byte>& known = open_slabs.by_key[{device, key}];
  if (std::shared_ptr<std::byte> slab = known.lock()) return slab;

  const auto close = [&runtime, device](std::byte* start) {
    best_effort([&] { runtime.waits.try_device(device); });
    best_effort([&] { runtime.backend.close_shared(device, start); });
  };
  void* start = nullptr;
  const auto open = [&] { start = runtime.backend.open_shared(device, key); };
  // Memory may be short, or another communicator may hold a freed slab open that had this one's address.
  if (failure_of(open)) {
    runtime.pools.trim();
    open();
  }
  std::shared_ptr<std::byte> slab(static_cast<std::byte*>(start), close);
  known = slab;
  return slab;
}

void Signals::record(Queue queue, Words& description) {
  Backend& backend = runtime_.backend;
  const std::size_t number = records_ % kSignalsInRing;
  if (number == ring_.size()) {
    SharingKey key{};
    const Event event = owned(backend.create_shared_event(device_, key));
    ring_.push_back({event, key, queue.stream});
  }
  Signal& signal = ring_[number];
  // Every record must imply the one before, for a peer that has yet to wait for that.
  if (std::exchange(signal.stream, queue.stream) != queue.stream) backend.wait_event(queue, signal.event.get());
  backend.record_event(signal.event.get(), queue);
  ++records_;
  description.push_back(static_cast<int64_t>(number));
  append_bytes(description, signal.key);
}

Event Signals::open(int peer, Reader& description) {
  if (description.word() == kNone) return nullptr;
  const auto key = description.bytes<SharingKey>();
  Event& event = opened_[{peer, key}];
  if (!event) event = owned(runtime_.backend.open_shared_event(device_, key));
  return event;
}

Event Signals::owned(NativeEvent event) const {
  return {event,
          [&backend = runtime_.backend](NativeEvent native) { best_effort([&] { backend.destroy_event(native); }); }};
}

}  // namespace fundal::mpi
