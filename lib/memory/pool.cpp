#include "memory/pool.hpp"

#include <algorithm>
#include <utility>

namespace fundal {
namespace {

// GPU drivers hand out memory in pages of this size.
constexpr int64_t kPageBytes = 2 * MiB;

}  // namespace

Pool::Block* Pool::take(int64_t bytes, NativeStream stream) { return take(bytes, stream, true); }

Pool::Block* Pool::take_if_cheap(int64_t bytes, NativeStream stream) {
  return rules_.pooled && !is_default_stream(stream) ? take(bytes, stream, false) : nullptr;
}

Pool::Block* Pool::take(int64_t bytes, NativeStream stream, bool insist) {
  const int64_t size = round_up(std::max<int64_t>(bytes, 1), rules_.pooled ? kBlockAlignment : 1);
  const int64_t owner = is_default_stream(stream) ? kAnyone : address_of(stream);

  Lock lock(mutex_);
  Block* block = rules_.pooled ? reuse(size, owner, lock) : nullptr;
  if (block == nullptr) block = grow(size, owner == kAnyone);
  if (block == nullptr && insist) block = last_resort(size, lock);
  return block == nullptr ? nullptr : carve(block, size);
}

bool Pool::give_back(Block* block, NativeStream stream) {
  const Lock lock(mutex_);
  usage_.in_use -= block->size;
  unsettled_bytes_ += block->size;
  if (--block->slab->blocks_in_use == 0) ++idle_slabs_;
  block->freed_at = ++frees_;
  hand_over(block, is_default_stream(stream) ? kQuarantine : address_of(stream));
  return should_shrink();
}

void Pool::shrink() {
  Lock lock(mutex_);
  if (!should_shrink()) return;
  settle(lock);
  release_idle_slabs(usage_.in_use + rules_.most_idle_bytes);
}

bool Pool::should_shrink() const {
  return (idle_slabs_ > 0 && usage_.reserved - usage_.in_use > rules_.most_idle_bytes) ||
         (grew_for_want_of_a_wait_ && much_is_unsettled());
}

void Pool::trim() {
  Lock lock(mutex_);
  settle(lock);
  release_idle_slabs(0);
}

void Pool::forget(NativeStream stream, bool is_idle) {
  if (is_default_stream(stream)) return;
  const Lock lock(mutex_);
  reassign(address_of(stream), is_idle ? kAnyone : kQuarantine, frees_);
}

Pool::Usage Pool::usage() {
  const Lock lock(mutex_);
  return usage_;
}

// ---- Finding a block, from the cheapest way to the dearest ----

Pool::Block* Pool::reuse(int64_t size, int64_t owner, Lock& lock) {
  // With much freed memory out of its sight, best fit would break into idle slabs and leave the holes unfilled.
  if (owner == kAnyone && much_is_unsettled()) settle(lock);
  if (Block* const block = sparing_fit(size, owner)) return block;
  if (owner != kAnyone) {
    Block* const block = sparing_fit(size, kAnyone);
    return block != nullptr ? block : from_other_streams(size, owner);
  }
  settle(lock);
  return sparing_fit(size, kAnyone);
}

Pool::Block* Pool::from_other_streams(int64_t size, int64_t owner) {
  for (int64_t other = owner_after(kAnyone); other != kAnyone; other = owner_after(other)) {
    if (source_.is_idle(pointer_to(other))) reassign(other, kAnyone, frees_);
  }
  if (Block* const block = sparing_fit(size, kAnyone)) return block;

  for (int64_t other = owner_after(kAnyone); other != kAnyone; other = owner_after(other)) {
    if (Block* const block = sparing_fit(size, other)) {
      source_.order(pointer_to(owner), pointer_to(other));
      return block;
    }
  }
  return nullptr;
}

Pool::Block* Pool::grow(int64_t size, bool may_wait) {
  if (!rules_.pooled) return add_slab(size);

  // Whole blocks of this size, because programs allocate many arrays alike.
  const int64_t blocks = std::max<int64_t>(usual_slab_bytes() / size, 1);
  const int64_t bytes = round_up(blocks * size, rules_.least_slab_bytes < kPageBytes ? kBlockAlignment : kPageBytes);

  // Idle slabs that were no use to this request go, unless the pool is lean enough with them. Releasing waits.
  const int64_t peak = std::max(peak_in_use_, usage_.in_use + size);
  if (may_wait) release_idle_slabs(peak + peak / 20 + 2 * rules_.least_slab_bytes - bytes);
  if (!may_wait && !quarantine_.empty()) grew_for_want_of_a_wait_ = true;
  return add_slab(bytes);
}

Pool::Block* Pool::last_resort(int64_t size, Lock& lock) {
  settle(lock);
  if (Block* const block = rules_.pooled ? best_fit(size, kAnyone) : nullptr) return block;
  release_idle_slabs(0);
  return add_slab(size);
}

// ---- The free blocks ----

Pool::Block* Pool::best_fit(int64_t size, int64_t owner) {
  const auto found = free_.lower_bound(Key{owner, size, nullptr});
  return found != free_.end() && (*found)->owner == owner ? *found : nullptr;
}

// A small block in a huge idle slab would keep all of it from ever being released.
Pool::Block* Pool::sparing_fit(int64_t size, int64_t owner) {
  Block* const block = best_fit(size, owner);
  const bool wasteful =
      block != nullptr && block->slab->blocks_in_use == 0 && block->slab->size / 8 > std::max(size, usual_slab_bytes());
  return wasteful ? nullptr : block;
}

Pool::Block* Pool::carve(Block* block, int64_t size) {
  auto node = free_.extract(block);
  if (block->size > size) {
    Block* const rest = allocator_.new_object<Block>(Block{block->address + size, block->size - size, block->slab,
                                                           block->owner, block->freed_at, block, block->next});
    if (rest->next != nullptr) rest->next->previous = rest;
    block->next = rest;
    block->size = size;
    node.value() = rest;
    free_.insert(std::move(node));
  }
  block->owner = kInUse;
  if (block->slab->blocks_in_use++ == 0) --idle_slabs_;
  usage_.in_use += size;
  peak_in_use_ = std::max(peak_in_use_, usage_.in_use);
  return block;
}

// A quarantined block joins only the one before it; the one after would have to be found in the list.
void Pool::hand_over(Block* block, int64_t owner) {
  if (owner != kQuarantine) {
    make_free(block, owner);
  } else if (block->previous != nullptr && block->previous->owner == kQuarantine) {
    absorb_next(block->previous);
  } else {
    quarantine_.push_back(block);
    block->owner = kQuarantine;
  }
}

// Neighbours merge only if they have the same owner, so that nobody comes to wait for memory that was theirs to use.
void Pool::make_free(Block* block, int64_t owner) {
  block->owner = owner;
  if (block->next != nullptr && block->next->owner == owner) {
    free_.erase(block->next);
    absorb_next(block);
  }
  if (block->previous != nullptr && block->previous->owner == owner) {
    block = block->previous;
    free_.erase(block);
    absorb_next(block);
  }
  free_.insert(block);
}

void Pool::absorb_next(Block* block) {
  Block* const next = block->next;
  block->size += next->size;
  block->freed_at = std::max(block->freed_at, next->freed_at);
  block->next = next->next;
  if (block->next != nullptr) block->next->previous = block;
  allocator_.delete_object(next);
}

// Only the blocks freed no later than `freed_by`.
void Pool::reassign(int64_t from, int64_t to, int64_t freed_by) {
  // hand_over() touches only entries of the new owner, so the position survives as long as it is one of the old.
  auto position = free_.lower_bound(Key{from, 0, nullptr});
  for (bool more = position != free_.end() && (*position)->owner == from; more;) {
    const auto current = position++;
    more = position != free_.end() && (*position)->owner == from;
    Block* const block = *current;
    if (block->freed_at > freed_by) continue;
    free_.erase(current);
    hand_over(block, to);
  }
}

// The next stream that has free blocks, or kAnyone after the last.
int64_t Pool::owner_after(int64_t owner) const {
  const auto found = free_.lower_bound(Key{owner + 1, 0, nullptr});
  return found == free_.end() ? kAnyone : (*found)->owner;
}

bool Pool::much_is_unsettled() const { return unsettled_bytes_ >= std::max(rules_.least_slab_bytes, kPageBytes); }

// Other threads carry on during the wait, and what they free meanwhile is not covered by it.
void Pool::settle(Lock& lock) {
  unsettled_bytes_ = 0;
  if (quarantine_.empty() && owner_after(kAnyone) == kAnyone) return;
  const int64_t freed_by = frees_;
  lock.unlock();
  source_.wait_for_device();
  lock.lock();
  for (int64_t owner = owner_after(kAnyone); owner != kAnyone; owner = owner_after(owner)) {
    reassign(owner, kAnyone, freed_by);
  }
  // Each block leaves the list first, so that it cannot be cleared twice should the host run out of memory.
  for (std::size_t k = quarantine_.size(); k-- > 0;) {
    if (quarantine_[k]->freed_at > freed_by) continue;
    Block* const block = std::exchange(quarantine_[k], quarantine_.back());
    quarantine_.pop_back();
    make_free(block, kAnyone);
  }
}

// ---- The slabs ----

Pool::Block* Pool::add_slab(int64_t bytes) {
  std::byte* const address = source_.acquire(bytes);
  if (address == nullptr) return nullptr;
  Slab& slab = slabs_.emplace_back(Slab{address, bytes});
  slab.first = allocator_.new_object<Block>(Block{address, bytes, &slab, kAnyone});
  free_.insert(slab.first);
  ++idle_slabs_;
  ++usage_.slabs_acquired;
  usage_.reserved += bytes;
  return slab.first;
}

// Largest first, which takes the fewest calls.
void Pool::release_idle_slabs(int64_t most_reserved) {
  if (idle_slabs_ == 0 || usage_.reserved <= most_reserved) return;
  std::vector<std::list<Slab>::iterator> idle;
  for (auto slab = slabs_.begin(); slab != slabs_.end(); ++slab) {
    if (slab->first->owner == kAnyone && slab->first->size == slab->size) idle.push_back(slab);
  }
  std::ranges::sort(idle, std::greater<>(), [](auto slab) { return slab->size; });

  for (const auto slab : idle) {
    if (usage_.reserved <= most_reserved) break;
    source_.release(slab->address, slab->size);
    usage_.reserved -= slab->size;
    --idle_slabs_;
    free_.erase(slab->first);
    allocator_.delete_object(slab->first);
    slabs_.erase(slab);
  }
}

// Slabs grow with the program, so that there are few of them and the unused end of the newest stays a small share.
int64_t Pool::usual_slab_bytes() const { return std::max(rules_.least_slab_bytes, usage_.in_use / 128); }

}  // namespace fundal
