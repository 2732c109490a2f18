// A pool for each device and space, fed by the back end within FUNDAL_MEMORY_LIMIT.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/settings.hpp"
#include "base/span_map.hpp"
#include "memory/pool.hpp"

namespace fundal {

// Told of each slab that kernels can use, just after it is made and just before it is released.
class SlabObserver {
 public:
  virtual ~SlabObserver() = default;
  virtual void slab_added(int device, Span slab) = 0;
  virtual void slab_leaving(int device, Span slab) = 0;
};

class Pools {
 public:
  Pools(Backend& backend, const Settings& settings, SlabObserver& observer);
  ~Pools();

  Pool& at(Place place) {
    Pool* const pool = state(place.device).pools[static_cast<std::size_t>(place.space)].load(std::memory_order_acquire);
    return pool != nullptr ? *pool : create(place);
  }

  void shrink();
  void trim();
  void forget(Queue queue, bool is_idle);

  Pool::Usage usage(int device);

  // As the user should see it: within the limit, and with the pool's idle memory free.
  DeviceMemory memory(int device);

  // Where the slab that holds an address lives.
  std::optional<Place> slab_place(int64_t address);

  // Devices that the library has never touched are not waited for, which would start them.
  void note_use(int device);
  void wait_for_used_devices();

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
    std::atomic<bool> used{false};
  };

  Device& state(int device) { return devices_[static_cast<std::size_t>(device)]; }

  Pool& create(Place place);

  template <class Action>
  void for_each_pool(int device, Action action);

  Backend& backend_;
  const Settings& settings_;
  SlabObserver& observer_;
  std::vector<Device> devices_;
  std::atomic<bool> peer_access_{false};
  std::mutex slabs_mutex_;
  SpanMap<Place> slabs_;
};

// Pool memory for the library's own use, given back in the order of `stream`. Empty if memory has run out.
class Scratch {
 public:
  enum class Need { optional, essential };

  Scratch(Pool& pool, int64_t bytes, NativeStream stream, Need need = Need::essential)
      : pool_(pool),
        stream_(stream),
        block_(need == Need::essential ? pool.take(bytes, stream) : pool.take_if_cheap(bytes, stream)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::byte* data() const { return block_ == nullptr ? nullptr : block_->address; }

 private:
  Pool& pool_;
  NativeStream stream_;
  Pool::Block* block_;
};

}  // namespace fundal
