// Device memory that another process of the node writes to. Platforms share whole slabs, so a block is a key and an
// offset.
#pragma once

#include <map>
#include <mutex>

#include "fundal_bindings.h"
#include "memory/pools.hpp"
#include "memory/registry.hpp"

namespace fundal {

class SharedBlocks {
 public:
  SharedBlocks(Backend& backend, Pools& pools, Registry& registry)
      : backend_(backend), pools_(pools), registry_(registry) {}

  fundal_shared_block share(const void* block);
  // Afterwards the block counts as memory of `device`, whose kernels can reach it.
  void* open(const fundal_shared_block& block, int device);
  void close(void* block);

 private:
  struct OpenSlab {
    std::byte* start;
    int blocks;
  };
  using OpenSlabs = std::map<std::pair<int, SharingKey>, OpenSlab>;  // HIP opens a slab only once

  Backend& backend_;
  Pools& pools_;
  Registry& registry_;
  std::mutex mutex_;
  OpenSlabs slabs_;
  std::map<void*, OpenSlabs::iterator> slab_of_block_;
};

}  // namespace fundal
