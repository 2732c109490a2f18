// A pool for each device and space, fed by the back end within FUNDAL_MEMORY_LIMIT.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/waits.hpp"
#include "base/span_map.hpp"
#include "config/settings.hpp"
#include "memory/pool.hpp"

namespace fundal {

// Told of each slab that kernels can use, just after it is made and just before it is released.
class SlabObserver {
 public:
  virtual ~SlabObserver() = default;
  virtual void slab_added(int device, Span slab) = 0;
  virtual void slab_leaving(Span slab) = 0;
};

// The host can write pinned and managed memory at any time, so no stream's order makes their reuse safe.
inline Owner user_of(Place place, OptionalStream stream) {
  const bool is_ordered = stream && place.space == Space::device && stream->device == place.device;
  return is_ordered ? Owner::of(stream->stream) : Owner::anyone();
}

class Pools {
 public:
  Pools(Backend& backend, Waits& waits, const Settings& settings, SlabObserver& observer);
  ~Pools();

  Pool& at(Place place) {
    Pool* const pool = state(place.device).pools[static_cast<std::size_t>(place.space)].load(std::memory_order_acquire);
    return pool != nullptr ? *pool : create(place);
  }

  void shrink();
  void trim();

  // For libfundal-mpi, whose idle buffers are live blocks to the pools.
  void before_trimming(void (*release_idle)()) { release_idle_ = release_idle; }

  void forget(Queue queue, bool is_idle);

  Pool::Usage usage(int device);

  // As the user should see it: within the limit, and with the pool's idle memory free.
  DeviceMemory memory(int device);

  // Where the slab that holds an address lives.
  std::optional<Place> slab_place(int64_t address);
  // The start of that slab, for an address that is in one.
  std::byte* slab_start(int64_t address);

  // For what the platform allocates by itself: if there is no memory for it, trims the pools and tries once more.
  template <class Action>
  auto with_room(Action action) {
    try {
      return action();
    } catch (const OutOfMemory&) {
      trim();
      return action();
    }
  }

  // Keeps memory that a capturing queue's work uses, for as long as a graph could replay that work.
  void hold_for_capture(Queue queue, std::shared_ptr<void> memory);

  // From now on a block may be in use by another device's streams.
  void note_peer_access() { peer_access_ = true; }

 private:
  class Source;

  static constexpr std::size_t kSpaces = 3;

  struct Device {
    std::mutex creating;
    std::array<std::unique_ptr<Source>, kSpaces> sources;
    std::array<std::atomic<Pool*>, kSpaces> pools{};
    std::atomic<int64_t> taken{0};
  };

  Device& state(int device) { return devices_[static_cast<std::size_t>(device)]; }

  Pool& create(Place place);
  void drop_unheld();

  template <class Action>
  void for_each_pool(int device, Action action);

  Backend& backend_;
  Waits& waits_;
  const Settings& settings_;
  SlabObserver& observer_;
  std::vector<Device> devices_;
  std::atomic<bool> peer_access_{false};
  std::atomic<void (*)()> release_idle_{nullptr};
  std::recursive_mutex slabs_mutex_;  // the fault handler takes it, on a thread that may hold it
  SpanMap<Place> slabs_;

  // The back end drops a token on a thread of its own, where no block can be given back, so we look now and then.
  std::mutex held_mutex_;
  std::vector<std::pair<std::weak_ptr<void>, std::shared_ptr<void>>> held_for_graphs_;
};

}  // namespace fundal
