#include "memory/pools.hpp"

#include "base/cleanup.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

constexpr int64_t kLeastSlabBytes = 32 * MiB;

// Under a memory limit slabs shrink, so that the part-filled ones stay a few percent of it.
constexpr int64_t kLeastSlabsInLimit = 128;

// Pinned memory cannot be swapped and is slow to get, so the pool takes it in smaller bites and keeps less.
constexpr int64_t kLeastPinnedSlabBytes = 8 * MiB;
constexpr int64_t kMostIdlePinnedBytes = 2 * GiB;

}  // namespace

class Pools::Source final : public SlabSource {
 public:
  Source(Pools& pools, Place place, int64_t total)
      : pools_(pools),
        backend_(pools.backend_),
        place_(place),
        limit_(pools.settings_.memory_limit && place.on_gpu() ? pools.settings_.memory_limit->of(total) : INT64_MAX),
        pool_(*this, rules(total)) {}

  Pool& pool() { return pool_; }

  std::byte* acquire(int64_t bytes) override {
    // The driver would grant it, and then thrash or hang.
    if (place_.space == Space::managed && bytes > backend_.memory(place_.device).free) return nullptr;

    Cleanup refund([&] { charge(-bytes); });
    if (charge(bytes) > limit_) return nullptr;
    auto* const slab = static_cast<std::byte*>(backend_.allocate(place_, bytes));
    if (slab == nullptr) return nullptr;
    Cleanup undo([&] { backend_.release(place_, slab); });
    publish(Span::at(slab, bytes));
    undo.cancel();
    refund.cancel();
    log(LogLevel::debug, text("device {}: reserved {} at {}", place_.device, size_text(bytes), address_text(slab)));
    return slab;
  }

  bool release(std::byte* slab, int64_t bytes) override {
    return pools_.waits_.unless_capturing(devices_involved(), [&] {
      // First, because the address may be someone else's the moment that it is released.
      withdraw(Span::at(slab, bytes));
      Cleanup undo([&] { publish(Span::at(slab, bytes)); });
      backend_.release(place_, slab);
      undo.cancel();
      charge(-bytes);
      log(LogLevel::debug, text("device {}: released {} at {}", place_.device, size_text(bytes), address_text(slab)));
    });
  }

  bool wait_for_device() override { return pools_.waits_.try_device(devices_involved()); }

  bool order(NativeStream waiter, NativeStream earlier) override {
    if (is_capturing(earlier)) return false;
    NativeEvent event = nullptr;
    try {
      event = backend_.create_event(place_.device, FUNDAL_EVENT_NO_TIMING);
    } catch (const OutOfMemory&) {
      return false;
    }
    const Cleanup destroy([&] { backend_.destroy_event(event); });
    backend_.record_event(event, {place_.device, earlier});
    backend_.wait_event({place_.device, waiter}, event);
    return true;
  }

  bool is_idle(NativeStream stream) override {
    return !is_capturing(stream) && backend_.is_idle({place_.device, stream});
  }

 private:
  [[nodiscard]] PoolRules rules(int64_t total) const {
    const int64_t keep = pools_.settings_.pool_keep.of(total);
    if (place_.space == Space::pinned) {
      return {pools_.settings_.pool, total, std::min(keep, kMostIdlePinnedBytes), kLeastPinnedSlabBytes};
    }
    // Managed blocks that shared a page would drag each other between host and device.
    return {pools_.settings_.pool && place_.space == Space::device, std::min(total, limit_), keep,
            std::min(kLeastSlabBytes, limit_ / kLeastSlabsInLimit)};
  }

  // Those whose streams can be using this memory.
  [[nodiscard]] int devices_involved() const {
    return place_.space == Space::device && !pools_.peer_access_ ? place_.device : FUNDAL_ALL_DEVICES;
  }

  bool is_capturing(NativeStream stream) { return backend_.capture_of({place_.device, stream}) != 0; }

  int64_t charge(int64_t bytes) { return place_.on_gpu() ? pools_.state(place_.device).taken += bytes : 0; }

  void publish(Span slab) {
    if (place_.on_gpu()) pools_.observer_.slab_added(place_.device, slab);
    const std::scoped_lock lock(pools_.slabs_mutex_);
    pools_.slabs_.insert(slab, place_);
  }

  void withdraw(Span slab) {
    if (place_.on_gpu()) pools_.observer_.slab_leaving(slab);
    const std::scoped_lock lock(pools_.slabs_mutex_);
    pools_.slabs_.erase(slab.begin);
  }

  Pools& pools_;
  Backend& backend_;
  Place place_;
  int64_t limit_;
  Pool pool_;
};

Pools::Pools(Backend& backend, Waits& waits, const Settings& settings, SlabObserver& observer)
    : backend_(backend),
      waits_(waits),
      settings_(settings),
      observer_(observer),
      devices_(static_cast<std::size_t>(backend.device_count())) {}

Pools::~Pools() = default;

Pool& Pools::create(Place place) {
  Device& device = state(place.device);
  const auto space = static_cast<std::size_t>(place.space);
  const std::scoped_lock lock(device.creating);
  if (!device.sources[space]) {
    device.sources[space] = std::make_unique<Source>(*this, place, backend_.memory(place.device).total);
    waits_.note_use(place.device);
    device.pools[space].store(&device.sources[space]->pool(), std::memory_order_release);
  }
  return device.sources[space]->pool();
}

template <class Action>
void Pools::for_each_pool(int device, Action action) {
  for (int number = 0; number < backend_.device_count(); ++number) {
    if (device != FUNDAL_ALL_DEVICES && device != number) continue;
    for (const std::atomic<Pool*>& created : state(number).pools) {
      if (Pool* const pool = created.load(std::memory_order_acquire)) action(*pool);
    }
  }
}

void Pools::shrink() {
  drop_unheld();
  for_each_pool(FUNDAL_ALL_DEVICES, [](Pool& pool) { pool.shrink(); });
}

void Pools::trim() {
  if (void (*const release_idle)() = release_idle_) release_idle();
  drop_unheld();
  for_each_pool(FUNDAL_ALL_DEVICES, [](Pool& pool) { pool.trim(); });
}

void Pools::forget(Queue queue, bool is_idle) {
  for_each_pool(queue.device, [&](Pool& pool) { pool.forget(queue.stream, is_idle); });
}

Pool::Usage Pools::usage(int device) {
  Pool::Usage total;
  for_each_pool(device, [&](Pool& pool) {
    const Pool::Usage usage = pool.usage();
    total = {total.reserved + usage.reserved, total.in_use + usage.in_use, total.slabs_acquired + usage.slabs_acquired};
  });
  return total;
}

DeviceMemory Pools::memory(int device) {
  DeviceMemory memory = backend_.memory(device);
  const Pool::Usage usage = at({Space::device, device}).usage();
  if (settings_.memory_limit) {
    memory.total = std::min(memory.total, settings_.memory_limit->of(memory.total));
    memory.free = std::clamp<int64_t>(memory.total - state(device).taken, 0, memory.free);
  }
  memory.free = std::min(memory.free + usage.reserved - usage.in_use, memory.total);
  return memory;
}

std::optional<Place> Pools::slab_place(int64_t address) {
  const std::scoped_lock lock(slabs_mutex_);
  const auto* const slab = slabs_.containing(address);
  return slab == nullptr ? std::nullopt : std::optional(slab->value);
}

std::byte* Pools::slab_start(int64_t address) {
  const std::scoped_lock lock(slabs_mutex_);
  return pointer_to(slabs_.containing(address)->span.begin);
}

void Pools::hold_for_capture(Queue queue, std::shared_ptr<void> memory) {
  drop_unheld();
  const auto token = std::make_shared<bool>();
  {
    const std::scoped_lock lock(held_mutex_);
    held_for_graphs_.emplace_back(token, std::move(memory));
  }
  backend_.hold_for_capture(queue, token);
}

void Pools::drop_unheld() {
  const std::scoped_lock lock(held_mutex_);
  std::erase_if(held_for_graphs_, [](const auto& held) { return held.first.expired(); });
}

}  // namespace fundal
