#include <algorithm>

#include "base/invariant.hpp"
#include "memory/pool.hpp"

namespace fundal {

void Pool::check_invariants() {
  const auto require = [](bool holds, const char* what) {
    if (!holds) broken_invariant(what, __FILE__, __LINE__);
  };
  const Lock lock(mutex_);
  Usage counted;
  int64_t stranded = 0;
  int64_t shared = 0;
  std::size_t free_blocks = 0;
  for (const std::list<Slab>* slabs : {&busy_slabs_, &idle_slabs_}) {
    for (const Slab& slab : *slabs) {
      const std::byte* end = slab.address;
      int64_t blocks_in_use = 0;
      for (Block* block = slab.first; block != nullptr; block = block->next) {
        require(block->slab == &slab && block->address == end && block->size > 0, "blocks tile their slab");
        require(block->next == nullptr || block->next->previous == block, "neighbours know each other");
        end += block->size;
        if (block->owner.kind == Owner::Kind::in_use) {
          ++blocks_in_use;
          counted.in_use += block->size;
        }
        if (block->owner.kind == Owner::Kind::stranded) stranded += block->size;
        free_blocks += free_.count(block);
      }
      require(end == slab.address + slab.size, "blocks fill their slab");
      require(blocks_in_use == slab.blocks_in_use, "a slab counts its blocks");
      require((blocks_in_use == 0) == (slabs == &idle_slabs_), "a slab is in the right list");
      require(slab.size_class != SizeClass::large || blocks_in_use <= 1, "a large block has its slab to itself");
      counted.reserved += slab.size;
      if (slab.size_class != SizeClass::large) shared += slab.size;
    }
  }
  require(free_blocks == free_.size(), "every free block is in a slab");
  require(counted.reserved == usage_.reserved && counted.in_use == usage_.in_use, "the usage adds up");
  require(stranded == stranded_bytes_, "the stranded bytes add up");
  require(shared == shared_bytes_, "the shared bytes add up");
}

}  // namespace fundal
