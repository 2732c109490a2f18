// Carves blocks from a few long-lived slabs, best fit first, and knows when a freed block is safe to reuse.
//
// A plainly freed block may still be in use by kernels on streams that we never see, so it is quarantined until one
// wait for the device clears all such blocks. A block freed on a stream belongs to that stream, which may reuse it at
// once; another stream must be ordered after it first.
#pragma once

#include <list>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "backend/backend.hpp"
#include "base/node_store.hpp"

namespace fundal {

constexpr int64_t kBlockAlignment = 256;

// The null stream in the role of an ordinary one, for scratch memory that only the library's own work touches.
inline NativeStream null_stream_as_owner() { return pointer_to(16); }

class SlabSource {
 public:
  virtual ~SlabSource() = default;

  // Null when memory has run out.
  virtual std::byte* acquire(int64_t bytes) = 0;
  virtual void release(std::byte* slab, int64_t bytes) = 0;

  // Waits for all work that could touch this memory.
  virtual void wait_for_device() = 0;

  // Makes later work on `waiter` follow all that `earlier` has been given.
  virtual void order(NativeStream waiter, NativeStream earlier) = 0;
  virtual bool is_idle(NativeStream stream) = 0;
};

struct PoolRules {
  bool pooled = true;  // otherwise each block is a slab of its exact size, released when it is freed
  int64_t most_idle_bytes = 0;
  int64_t least_slab_bytes = 0;
};

class Pool {
  struct Slab;

 public:
  struct Block {
    std::byte* address;
    int64_t size;
    Slab* slab;
    int64_t owner;         // who may reuse it: one of the constants below, or a stream
    int64_t freed_at = 0;  // in the order of all frees
    Block* previous = nullptr;
    Block* next = nullptr;
  };

  struct Usage {
    int64_t reserved = 0;
    int64_t in_use = 0;
    int64_t slabs_acquired = 0;
  };

  Pool(SlabSource& source, PoolRules rules) : source_(source), rules_(rules) {
    if (!rules.pooled) rules_.most_idle_bytes = 0;
  }

  // Null when memory has run out. With a stream of the program's own, waits only on the way to that.
  Block* take(int64_t bytes, NativeStream stream);

  // For callers that can do without: null too if the block would take a wait, or a slab of its own.
  Block* take_if_cheap(int64_t bytes, NativeStream stream);

  // Does not wait, and needs no device memory. True if shrink() has work to do, should waiting be acceptable.
  bool give_back(Block* block, NativeStream stream);

  // Releases idle slabs: those beyond the cap, or all.
  void shrink();
  void trim();

  // Takes back the blocks of a stream that is about to disappear. Unless it is idle, they are quarantined.
  void forget(NativeStream stream, bool is_idle);

  Usage usage();

 private:
  static constexpr int64_t kInUse = -1;
  static constexpr int64_t kAnyone = 0;
  static constexpr int64_t kQuarantine = 1;

  struct Slab {
    std::byte* address;
    int64_t size;
    Block* first = nullptr;
    int64_t blocks_in_use = 0;
  };

  using Lock = std::unique_lock<std::mutex>;
  using Key = std::tuple<int64_t, int64_t, std::byte*>;

  struct ByOwnerThenSize {
    using is_transparent = void;
    static Key key(const Block* block) { return {block->owner, block->size, block->address}; }
    static Key key(const Key& key) { return key; }
    bool operator()(const auto& a, const auto& b) const { return key(a) < key(b); }
  };

  Block* take(int64_t bytes, NativeStream stream, bool insist);
  Block* reuse(int64_t size, int64_t owner, Lock& lock);
  Block* from_other_streams(int64_t size, int64_t owner);
  Block* grow(int64_t size, bool may_wait);
  Block* last_resort(int64_t size, Lock& lock);

  Block* best_fit(int64_t size, int64_t owner);
  Block* sparing_fit(int64_t size, int64_t owner);
  Block* carve(Block* block, int64_t size);
  void hand_over(Block* block, int64_t owner);
  void make_free(Block* block, int64_t owner);
  void absorb_next(Block* block);
  void reassign(int64_t from, int64_t to, int64_t freed_by);
  [[nodiscard]] int64_t owner_after(int64_t owner) const;
  [[nodiscard]] bool much_is_unsettled() const;
  [[nodiscard]] bool should_shrink() const;
  void settle(Lock& lock);

  Block* add_slab(int64_t bytes);
  void release_idle_slabs(int64_t most_reserved);
  [[nodiscard]] int64_t usual_slab_bytes() const;

  SlabSource& source_;
  PoolRules rules_;
  std::mutex mutex_;
  NodeStore nodes_;
  std::pmr::polymorphic_allocator<> allocator_{&nodes_};
  std::pmr::set<Block*, ByOwnerThenSize> free_{&nodes_};
  std::vector<Block*> quarantine_;  // never searched, so not worth sorting
  std::list<Slab> slabs_;
  Usage usage_;
  int64_t peak_in_use_ = 0;
  int64_t idle_slabs_ = 0;
  int64_t frees_ = 0;
  bool grew_for_want_of_a_wait_ = false;  // then streams rely on shrink() to clear the quarantine
  int64_t unsettled_bytes_ = 0;           // freed since the last wait
};

}  // namespace fundal
