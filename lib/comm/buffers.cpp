#include "comm/buffers.hpp"

namespace fundal::mpi {
namespace {

constexpr auto is_idle = [](const auto& place_and_block) { return place_and_block.second.use_count() == 1; };

}  // namespace

Event event_after(Runtime& runtime, Queue queue) {
  Backend& backend = runtime.backend;
  Event event(runtime.pools.with_room([&] { return backend.create_event(queue.device, FUNDAL_EVENT_NO_TIMING); }),
              [&backend](NativeEvent native) { best_effort([&] { backend.destroy_event(native); }); });
  backend.record_event(event.get(), queue);
  return event;
}

class Buffers::Block {
 public:
  Block(Runtime& runtime, Place place, int64_t size)
      : data(runtime.allocator.allocate({size, place, std::nullopt, "exchange buffer"})),
        bytes(size),
        serial(runtime.registry.containing(data).value().serial),
        runtime_(runtime) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() {
    best_effort([&] { make_ready(std::nullopt); });
    best_effort([&] { runtime_.allocator.free(data, std::nullopt); });
  }

  // The first gap that is wide enough, or else the end of the last lease.
  [[nodiscard]] int64_t offset_for(int64_t size) const {
    int64_t offset = 0;
    for (const auto& [begin, end] : leases) {
      if (begin - offset >= size) break;
      offset = end;
    }
    return offset;
  }

  [[nodiscard]] int64_t leased_bytes() const {
    int64_t sum = 0;
    for (const auto& [begin, end] : leases) sum += end - begin;
    return sum;
  }

  void add_guard(Event event, OptionalStream stream) {
    std::erase_if(guards_, [&](const Guard& guard) { return guard.event == event || guard.is_on(stream); });
    guards_.push_back({std::move(event), stream});
  }

  void make_ready(OptionalStream user) {
    if (std::ranges::all_of(guards_, [&](const Guard& guard) { return guard.is_on(user); })) return;
    for (const Guard& guard : guards_) {
      user ? runtime_.backend.wait_event(*user, guard.event.get()) : runtime_.backend.sync_event(guard.event.get());
    }
    // A lease on another stream must wait too, and now needs to for one event only.
    guards_ = user ? std::vector<Guard>{{event_after(runtime_, *user), user}} : std::vector<Guard>();
  }

  std::byte* const data;
  const int64_t bytes;
  const int64_t serial;
  std::map<int64_t, int64_t> leases;  // the end of each, by its beginning

 private:
  struct Guard {
    Event event;
    OptionalStream stream;

    [[nodiscard]] bool is_on(OptionalStream other) const {
      return stream && other && stream->device == other->device && stream->stream == other->stream &&
             !is_default_stream(stream->stream);
    }
  };

  Runtime& runtime_;
  std::vector<Guard> guards_;
};

Buffers::Lease::Lease(std::shared_ptr<Block> block, int64_t offset, int64_t bytes)
    : block_(std::move(block)), offset_(offset) {
  block_->leases[offset] = offset + bytes;
}

Buffers::Lease::~Lease() { block_->leases.erase(offset_); }

std::byte* Buffers::Lease::data() const { return block_->data + offset_; }

int64_t Buffers::Lease::serial() const { return block_->serial; }

void Buffers::Lease::guard(Event event, OptionalStream stream) const { block_->add_guard(std::move(event), stream); }

bool Buffers::has_room(Place place, int64_t bytes) const {
  const auto found = blocks_.find({place.space, place.device});
  return found != blocks_.end() && found->second->offset_for(bytes) + bytes <= found->second->bytes;
}

std::shared_ptr<Buffers::Lease> Buffers::take(Place place, int64_t bytes, OptionalStream first_user) {
  const std::pair key(place.space, place.device);
  release_outgrown();
  if (!has_room(place, bytes)) {
    // Leases keep the old block for as long as they last. Next time, they all fit in the new one.
    int64_t needed = bytes + (blocks_.contains(key) ? blocks_.at(key)->offset_for(bytes) : 0);
    for (const auto& [where, old] : outgrown_) needed += where == key ? old->leased_bytes() : 0;
    if (auto old = blocks_.extract(key)) outgrown_.insert(std::move(old));
    release_outgrown();
    blocks_.emplace(key, std::make_shared<Block>(runtime_, place, needed));
  }
  const std::shared_ptr<Block>& block = blocks_.at(key);
  block->make_ready(first_user);
  return std::make_shared<Lease>(block, block->offset_for(bytes), bytes);
}

void Buffers::release_outgrown() { std::erase_if(outgrown_, is_idle); }

void Buffers::release_idle() {
  release_outgrown();
  std::erase_if(blocks_, is_idle);
}

}  // namespace fundal::mpi
