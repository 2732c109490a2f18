// Carves blocks from a few long-lived slabs, and knows when a freed block is safe to reuse.
//
// When. A plainly freed block may still be in use by kernels on streams that we never see, so it is quarantined until
// one wait for the device settles all such blocks. A block freed on a stream belongs to that stream, which may reuse it
// at once; another stream must be ordered after it first.
//
// Where. Blocks never move, so one that lives long keeps its whole slab from being released. Each slab therefore serves
// one size class, best fit first:
//
//   small    |a|b| |c|d|   |e|          |    these tend to outlive the arrays around them
//   medium   |  A   |     |   B    |    |
//   large    |          one block         |//|    the end is stranded: nobody may have it until the block is freed
//
// Shared slabs may take only a small part of the device, since a few survivors can keep them all. Beyond that, a block
// gets a slab of its own as if it were large, unless it is tiny.
#pragma once

#include <compare>
#include <list>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "backend/backend.hpp"
#include "base/node_store.hpp"

namespace fundal {

constexpr int64_t kBlockAlignment = 256;

// Who may use a block next.
struct Owner {
  enum class Kind { in_use, stranded, quarantine, anyone, stream };

  Kind kind;
  int64_t stream = 0;

  static constexpr Owner anyone() { return {Kind::anyone}; }

  // A default stream can be nobody's own: the per-thread one has the same handle in every thread.
  static Owner of(NativeStream stream) { return is_default_stream(stream) ? anyone() : exactly(stream); }

  // Also for the null stream, where nothing but the library's own work touches the block.
  static Owner exactly(NativeStream stream) { return {Kind::stream, address_of(stream)}; }

  [[nodiscard]] bool is_stream() const { return kind == Kind::stream; }
  [[nodiscard]] NativeStream native() const { return pointer_to(stream); }
  auto operator<=>(const Owner&) const = default;
};

// The calls that return bool give false, and do nothing, if they would spoil the capture of a graph.
class SlabSource {
 public:
  virtual ~SlabSource() = default;

  // Null when memory has run out.
  virtual std::byte* acquire(int64_t bytes) = 0;
  virtual bool release(std::byte* slab, int64_t bytes) = 0;

  // Waits for all work that could touch this memory.
  virtual bool wait_for_device() = 0;

  // Makes later work on `waiter` follow all that `earlier` has been given.
  virtual bool order(NativeStream waiter, NativeStream earlier) = 0;
  virtual bool is_idle(NativeStream stream) = 0;
};

struct PoolRules {
  bool pooled = true;    // otherwise each block is a slab of its exact size, released when it is freed
  int64_t capacity = 0;  // what the source has in all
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
    Owner owner;
    int64_t freed_at = 0;       // in the order of all frees
    Block* previous = nullptr;  // in the slab
    Block* next = nullptr;
  };

  struct Usage {
    int64_t reserved = 0;
    int64_t in_use = 0;
    int64_t slabs_acquired = 0;
  };

  Pool(SlabSource& source, PoolRules rules);

  // Null when memory has run out. For a stream, it waits only on the way to that, or to shed much idle memory.
  Block* take(int64_t bytes, Owner user);

  // For streams that can do without: null too if the block would take a wait.
  Block* take_if_cheap(int64_t bytes, Owner user);

  // Does not wait, and needs no device memory. True if shrink() has work to do, should waiting be acceptable.
  bool give_back(Block* block, Owner last_user = Owner::anyone());

  // Releases idle slabs: those beyond the cap, or all.
  void shrink();
  void trim();

  // Takes back the blocks of a stream that is about to disappear. Unless it is idle, they are quarantined.
  void forget(NativeStream stream, bool is_idle);

  Usage usage();

  // Walks every block, and aborts if the records disagree. In pool_invariants.cpp.
  void check_invariants();

 private:
  enum class SizeClass { small, medium, large };

  struct Slab {
    std::byte* address;
    int64_t size;
    SizeClass size_class;
    std::list<Slab>::iterator position = {};  // in one of the two lists
    Block* first = nullptr;
    int64_t blocks_in_use = 0;
  };

  struct SlabKind {
    int64_t bytes;
    SizeClass size_class;
  };

  using Lock = std::unique_lock<std::mutex>;
  using Key = std::tuple<Owner, SizeClass, int64_t, std::byte*>;

  struct ByOwnerThenSize {
    using is_transparent = void;
    static Key key(const Block* block) { return {block->owner, block->slab->size_class, block->size, block->address}; }
    static Key key(const Key& key) { return key; }
    bool operator()(const auto& a, const auto& b) const { return key(a) < key(b); }
  };

  [[nodiscard]] int64_t block_size(int64_t bytes) const;
  [[nodiscard]] SizeClass class_of(int64_t size) const;

  Block* reuse(int64_t size, Owner user, Lock& lock);
  Block* from_other_streams(int64_t size, Owner user);
  Block* grow(int64_t size, Owner user, Lock& lock);
  Block* last_resort(int64_t size, Lock& lock);

  Block* best_fit(int64_t size, SizeClass size_class, Owner owner);
  Block* sparing_fit(int64_t size, Owner owner);
  Block* sparing_fit(int64_t size, SizeClass size_class, Owner owner);
  Block* carve(Block* block, int64_t size);
  void hand_over(Block* block, Owner owner);
  void make_free(Block* block, Owner owner);
  void absorb_next(Block* block);
  void reassign(Owner from, Owner to, int64_t freed_by);
  [[nodiscard]] Owner stream_after(Owner owner) const;
  [[nodiscard]] bool much_is_unsettled() const;
  [[nodiscard]] bool should_shrink() const;
  void settle(Lock& lock);

  Block* add_slab(SlabKind kind);
  bool release(Slab& slab);
  void release_idle_slabs(int64_t most_reserved);
  [[nodiscard]] int64_t usual_slab_bytes() const;
  [[nodiscard]] int64_t in_pages(int64_t bytes) const;
  [[nodiscard]] int64_t own_slab_bytes(int64_t size) const;
  [[nodiscard]] SlabKind slab_for(int64_t size) const;
  [[nodiscard]] int64_t lean_bytes(int64_t size) const;
  [[nodiscard]] bool would_bloat(int64_t size) const;
  [[nodiscard]] bool keeps_too_much() const;

  SlabSource& source_;
  PoolRules rules_;
  int64_t largest_small_;
  int64_t largest_medium_;
  std::mutex mutex_;
  NodeStore nodes_;
  std::pmr::polymorphic_allocator<> allocator_{&nodes_};
  std::pmr::set<Block*, ByOwnerThenSize> free_{&nodes_};
  std::vector<Block*> quarantine_;  // never searched, so not worth sorting
  std::list<Slab> busy_slabs_;
  std::list<Slab> idle_slabs_;  // with no block in use
  Usage usage_;
  int64_t peak_in_use_ = 0;
  int64_t stranded_bytes_ = 0;
  int64_t shared_bytes_ = 0;  // of small and medium slabs, busy or idle
  int64_t frees_ = 0;
  bool grew_for_want_of_a_wait_ = false;  // then streams rely on shrink() to clear the quarantine
  int64_t unsettled_bytes_ = 0;           // freed since the last wait
};

}  // namespace fundal
