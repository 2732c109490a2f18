#include "memory/pool.hpp"

#include <algorithm>
#include <utility>

#include "base/invariant.hpp"

namespace fundal {
namespace {

// GPU drivers hand out memory in pages of this size.
constexpr int64_t kPageBytes = 2 * MiB;

// A block is small if at least this many fit the least slab.
constexpr int64_t kSmallBlocksPerSlab = 32;

// A block is large if fewer than this many fit the device. So a slab that blocks share is under 0.4% of it.
constexpr int64_t kMediumBlocksPerDevice = 256;

// Slabs that blocks share take at most this part of the device.
constexpr int64_t kMostSharedPart = 16;

// Beyond that, a block still shares if it is no more than this part of the least slab, in a slab of this many such.
constexpr int64_t kTinyPartOfSlab = 2048;
constexpr int64_t kTinyBlocksPerSlab = 16;

// Large blocks may take idle slabs that are too big for them, until they strand this part of the device.
constexpr int64_t kMostStrandedPart = 32;

// A block does not break into an idle slab over this many times its size, which it could keep from being released.
constexpr int64_t kMostSlabPerBlock = 8;

// Slabs grow to this part of what is in use, so that there are few and the unused end of the newest stays small.
constexpr int64_t kSlabPartOfUse = 128;

// As it grows, the pool keeps idle slabs only up to this part more than its peak.
constexpr int64_t kSparePartOfPeak = 20;

// A stream waits for the device sooner than let the pool pass this many times its peak.
constexpr int64_t kMostTimesPeak = 2;

constexpr Owner kInUse{Owner::Kind::in_use};
constexpr Owner kStranded{Owner::Kind::stranded};
constexpr Owner kQuarantine{Owner::Kind::quarantine};
constexpr Owner kAnyone = Owner::anyone();

}  // namespace

Pool::Pool(SlabSource& source, PoolRules rules)
    : source_(source),
      rules_(rules),
      largest_small_(rules.least_slab_bytes / kSmallBlocksPerSlab),
      largest_medium_(std::max(rules.capacity / kMediumBlocksPerDevice, rules.least_slab_bytes / 2)) {
  if (!rules.pooled) rules_.most_idle_bytes = 0;
}

Pool::Block* Pool::take(int64_t bytes, Owner user) {
  const int64_t size = block_size(bytes);
  Lock lock(mutex_);
  Block* block = rules_.pooled ? reuse(size, user, lock) : nullptr;
  if (block == nullptr) block = grow(size, user, lock);
  if (block == nullptr) block = last_resort(size, lock);
  return block == nullptr ? nullptr : carve(block, size);
}

Pool::Block* Pool::take_if_cheap(int64_t bytes, Owner user) {
  if (!rules_.pooled || !user.is_stream()) return nullptr;
  const int64_t size = block_size(bytes);
  Lock lock(mutex_);
  Block* block = reuse(size, user, lock);
  if (block == nullptr && !would_bloat(size)) block = add_slab(slab_for(size));
  return block == nullptr ? nullptr : carve(block, size);
}

bool Pool::give_back(Block* block, Owner last_user) {
  const Lock lock(mutex_);
  FUNDAL_ASSERT(block->owner == kInUse);
  usage_.in_use -= block->size;
  unsettled_bytes_ += block->size;
  if (block->next != nullptr && block->next->owner == kStranded) {
    stranded_bytes_ -= block->next->size;
    absorb_next(block);
  }
  if (--block->slab->blocks_in_use == 0) idle_slabs_.splice(idle_slabs_.end(), busy_slabs_, block->slab->position);
  block->freed_at = ++frees_;
  hand_over(block, last_user.is_stream() ? last_user : kQuarantine);
  return should_shrink();
}

void Pool::shrink() {
  Lock lock(mutex_);
  if (!should_shrink()) return;
  settle(lock);
  release_idle_slabs(usage_.in_use + rules_.most_idle_bytes);
}

bool Pool::should_shrink() const { return keeps_too_much() || (grew_for_want_of_a_wait_ && much_is_unsettled()); }

void Pool::trim() {
  Lock lock(mutex_);
  settle(lock);
  release_idle_slabs(0);
  peak_in_use_ = usage_.in_use;
  lock.unlock();
  if (kChecksInvariants) check_invariants();
}

void Pool::forget(NativeStream stream, bool is_idle) {
  if (is_default_stream(stream)) return;
  const Lock lock(mutex_);
  reassign(Owner::of(stream), is_idle ? kAnyone : kQuarantine, frees_);
}

Pool::Usage Pool::usage() {
  const Lock lock(mutex_);
  return usage_;
}

int64_t Pool::block_size(int64_t bytes) const {
  return round_up(std::max<int64_t>(bytes, 1), rules_.pooled ? kBlockAlignment : 1);
}

Pool::SizeClass Pool::class_of(int64_t size) const {
  if (size <= largest_small_) return SizeClass::small;
  return size <= largest_medium_ ? SizeClass::medium : SizeClass::large;
}

// ---- Finding a block, from the cheapest way to the dearest ----

Pool::Block* Pool::reuse(int64_t size, Owner user, Lock& lock) {
  if (user.is_stream()) {
    if (Block* const own = sparing_fit(size, user)) return own;
    if (Block* const settled = sparing_fit(size, kAnyone)) return settled;
    return from_other_streams(size, user);
  }
  // With much freed memory out of its sight, best fit would break into idle slabs and leave the holes unfilled.
  if (much_is_unsettled()) settle(lock);
  if (Block* const settled = sparing_fit(size, kAnyone)) return settled;
  settle(lock);
  return sparing_fit(size, kAnyone);
}

Pool::Block* Pool::from_other_streams(int64_t size, Owner user) {
  for (Owner other = stream_after(kAnyone); other.is_stream(); other = stream_after(other)) {
    if (source_.is_idle(other.native())) reassign(other, kAnyone, frees_);
  }
  if (Block* const block = sparing_fit(size, kAnyone)) return block;

  for (Owner other = stream_after(kAnyone); other.is_stream(); other = stream_after(other)) {
    Block* const block = sparing_fit(size, other);
    if (block != nullptr && source_.order(user.native(), other.native())) return block;
  }
  return nullptr;
}

// Idle slabs that were no use to this request go first. Releasing them waits, which a stream is spared while it can be.
Pool::Block* Pool::grow(int64_t size, Owner user, Lock& lock) {
  if (user.is_stream() && !would_bloat(size)) {
    grew_for_want_of_a_wait_ = grew_for_want_of_a_wait_ || !quarantine_.empty();
    return add_slab(slab_for(size));
  }
  settle(lock);
  if (Block* const block = rules_.pooled ? sparing_fit(size, kAnyone) : nullptr) return block;
  release_idle_slabs(std::min(lean_bytes(size) - slab_for(size).bytes, usage_.in_use + rules_.most_idle_bytes));
  return add_slab(slab_for(size));
}

// A slab of the exact size in place of all the idle ones, or else a hole in a slab of any class.
Pool::Block* Pool::last_resort(int64_t size, Lock& lock) {
  settle(lock);
  if (Block* const block = rules_.pooled ? sparing_fit(size, kAnyone) : nullptr) return block;
  release_idle_slabs(0);
  Block* block = add_slab({size, SizeClass::large});
  for (const SizeClass other : {SizeClass::small, SizeClass::medium, SizeClass::large}) {
    if (block == nullptr && rules_.pooled) block = best_fit(size, other, kAnyone);
  }
  return block;
}

// ---- The free blocks ----

Pool::Block* Pool::best_fit(int64_t size, SizeClass size_class, Owner owner) {
  const auto found = free_.lower_bound(Key{owner, size_class, size, nullptr});
  const bool fits = found != free_.end() && (*found)->owner == owner && (*found)->slab->size_class == size_class;
  return fits ? *found : nullptr;
}

Pool::Block* Pool::sparing_fit(int64_t size, Owner owner) {
  const SizeClass size_class = class_of(size);
  Block* const block = sparing_fit(size, size_class, owner);
  return block != nullptr || size_class == SizeClass::large ? block : sparing_fit(size, SizeClass::large, owner);
}

// The best fit, unless it would tie up much more memory than it uses.
Pool::Block* Pool::sparing_fit(int64_t size, SizeClass size_class, Owner owner) {
  Block* const block = best_fit(size, size_class, owner);
  if (block == nullptr || block->slab->blocks_in_use > 0) return block;
  const int64_t spare = block->slab->size - size;
  const bool strands_too_much = size_class == SizeClass::large && block->slab->size > own_slab_bytes(size) &&
                                (spare > size || stranded_bytes_ + spare > rules_.capacity / kMostStrandedPart);
  const bool too_big = block->slab->size / kMostSlabPerBlock > std::max(size, usual_slab_bytes());
  return strands_too_much || too_big ? nullptr : block;
}

Pool::Block* Pool::carve(Block* block, int64_t size) {
  FUNDAL_ASSERT(block->size >= size && free_.contains(block));
  Slab& slab = *block->slab;
  auto node = free_.extract(block);
  if (block->size > size) {
    Block* const rest = allocator_.new_object<Block>(
        Block{block->address + size, block->size - size, &slab, block->owner, block->freed_at, block, block->next});
    if (rest->next != nullptr) rest->next->previous = rest;
    // The part of a page that rounding left would suit only a block that may long outlive this one.
    const bool is_rounding = block->size == slab.size && rest->size < std::min(kPageBytes, size / kMostSlabPerBlock);
    block->next = rest;
    block->size = size;
    if (slab.size_class == SizeClass::large || is_rounding) {
      rest->owner = kStranded;
      stranded_bytes_ += rest->size;
    } else {
      node.value() = rest;
      free_.insert(std::move(node));
    }
  }
  block->owner = kInUse;
  if (slab.blocks_in_use++ == 0) busy_slabs_.splice(busy_slabs_.end(), idle_slabs_, slab.position);
  usage_.in_use += size;
  peak_in_use_ = std::max(peak_in_use_, usage_.in_use);
  return block;
}

// A quarantined block joins only the one before it; the one after would have to be found in the list.
void Pool::hand_over(Block* block, Owner owner) {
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
void Pool::make_free(Block* block, Owner owner) {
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
void Pool::reassign(Owner from, Owner to, int64_t freed_by) {
  // hand_over() touches only entries of the new owner, so the position survives as long as it is one of the old.
  auto position = free_.lower_bound(Key{from, SizeClass::small, 0, nullptr});
  for (bool more = position != free_.end() && (*position)->owner == from; more;) {
    const auto current = position++;
    more = position != free_.end() && (*position)->owner == from;
    Block* const block = *current;
    if (block->freed_at > freed_by) continue;
    free_.erase(current);
    hand_over(block, to);
  }
}

// The next stream that has free blocks, or anyone after the last.
Owner Pool::stream_after(Owner owner) const {
  const auto found = free_.upper_bound(Key{owner, SizeClass::large, INT64_MAX, nullptr});
  return found == free_.end() ? kAnyone : (*found)->owner;
}

bool Pool::much_is_unsettled() const { return unsettled_bytes_ >= std::max(rules_.least_slab_bytes, kPageBytes); }

// Other threads carry on during the wait, and what they free meanwhile is not covered by it.
void Pool::settle(Lock& lock) {
  unsettled_bytes_ = 0;
  if (quarantine_.empty() && !stream_after(kAnyone).is_stream()) return;
  const int64_t freed_by = frees_;
  lock.unlock();
  const bool has_waited = source_.wait_for_device();
  lock.lock();
  if (!has_waited) return;
  for (Owner owner = stream_after(kAnyone); owner.is_stream(); owner = stream_after(owner)) {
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

Pool::Block* Pool::add_slab(SlabKind kind) {
  const auto [bytes, size_class] = kind;
  std::byte* const address = source_.acquire(bytes);
  if (address == nullptr) return nullptr;
  Slab& slab = idle_slabs_.emplace_back(Slab{address, bytes, size_class});
  slab.position = std::prev(idle_slabs_.end());
  slab.first = allocator_.new_object<Block>(Block{address, bytes, &slab, kAnyone});
  free_.insert(slab.first);
  ++usage_.slabs_acquired;
  usage_.reserved += bytes;
  if (size_class != SizeClass::large) shared_bytes_ += bytes;
  return slab.first;
}

// For a slab that is idle and settled.
bool Pool::release(Slab& slab) {
  if (!source_.release(slab.address, slab.size)) return false;
  usage_.reserved -= slab.size;
  if (slab.size_class != SizeClass::large) shared_bytes_ -= slab.size;
  free_.erase(slab.first);
  allocator_.delete_object(slab.first);
  idle_slabs_.erase(slab.position);
  return true;
}

// Largest first, which takes the fewest calls. There can be too many unshared slabs to sort each time, but the free
// blocks have those in order.
void Pool::release_idle_slabs(int64_t most_reserved) {
  const auto is_whole = [](const Block* block) { return block->owner == kAnyone && block->size == block->slab->size; };
  auto after = free_.upper_bound(Key{kAnyone, SizeClass::large, INT64_MAX, nullptr});
  while (usage_.reserved > most_reserved && after != free_.begin()) {
    const Block* const block = *std::prev(after);
    if (block->owner != kAnyone || block->slab->size_class != SizeClass::large) break;
    if (!is_whole(block)) {
      --after;
    } else if (!release(*block->slab)) {
      return;
    }
  }
  if (usage_.reserved <= most_reserved) return;
  idle_slabs_.sort([](const Slab& a, const Slab& b) { return a.size > b.size; });
  for (auto next = idle_slabs_.begin(); next != idle_slabs_.end() && usage_.reserved > most_reserved;) {
    Slab& slab = *next++;
    if (is_whole(slab.first) && !release(slab)) return;
  }
}

int64_t Pool::usual_slab_bytes() const {
  return std::max(rules_.least_slab_bytes, std::min(usage_.in_use / kSlabPartOfUse, largest_medium_));
}

// On a small device, whole pages would be a large part of a slab.
int64_t Pool::in_pages(int64_t bytes) const {
  return round_up(bytes, rules_.least_slab_bytes >= 4 * kPageBytes ? kPageBytes : kBlockAlignment);
}

int64_t Pool::own_slab_bytes(int64_t size) const {
  return rules_.pooled && class_of(size) == SizeClass::large ? in_pages(size) : size;
}

Pool::SlabKind Pool::slab_for(int64_t size) const {
  const SizeClass size_class = class_of(size);
  if (rules_.pooled && size_class != SizeClass::large) {
    // Whole blocks of this size, because programs allocate many arrays alike.
    const int64_t bytes = in_pages(std::max<int64_t>(usual_slab_bytes() / size, 1) * size);
    if (shared_bytes_ + bytes <= rules_.capacity / kMostSharedPart) return {bytes, size_class};
    const int64_t largest_tiny = round_up(rules_.least_slab_bytes / kTinyPartOfSlab, kBlockAlignment);
    if (size <= largest_tiny) return {kTinyBlocksPerSlab * largest_tiny, size_class};
  }
  return {own_slab_bytes(size), SizeClass::large};
}

// What the pool may hold, once a block of this size has been taken, without releasing anything.
int64_t Pool::lean_bytes(int64_t size) const {
  const int64_t peak = std::max(peak_in_use_, usage_.in_use + size);
  return peak + peak / kSparePartOfPeak + 2 * rules_.least_slab_bytes;
}

bool Pool::would_bloat(int64_t size) const {
  const int64_t peak = std::max(peak_in_use_, usage_.in_use + size);
  return keeps_too_much() || usage_.reserved + slab_for(size).bytes > std::max(kMostTimesPeak * peak, lean_bytes(size));
}

bool Pool::keeps_too_much() const {
  return !idle_slabs_.empty() && usage_.reserved - usage_.in_use > rules_.most_idle_bytes;
}

}  // namespace fundal
