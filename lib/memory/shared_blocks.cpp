#include "memory/shared_blocks.hpp"

#include <bit>
#include <cstring>

#include "base/text.hpp"

namespace fundal {

fundal_shared_block SharedBlocks::share(const void* block) {
  const std::optional<LiveRange> allocation = registry_.beginning_at(block, Purpose::array);
  if (!allocation || allocation->place.space != Space::device) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "{} is not a block of device memory", address_text(block));
  }
  std::byte* const slab = pools_.slab_start(address_of(block));
  const SharingKey key = backend_.share(allocation->place.device, slab);
  fundal_shared_block shared{{}, allocation->address - slab, allocation->bytes};
  std::memcpy(shared.key, key.data(), sizeof shared.key);
  return shared;
}

void* SharedBlocks::open(const fundal_shared_block& block, int device) {
  const std::pair name(device, std::bit_cast<SharingKey>(block.key));
  const std::scoped_lock lock(mutex_);
  auto slab = slabs_.find(name);
  if (slab == slabs_.end()) {
    void* const start = pools_.with_room([&] { return backend_.open_shared(device, name.second); });
    slab = slabs_.emplace(name, OpenSlab{static_cast<std::byte*>(start), 0}).first;
  }
  std::byte* const address = slab->second.start + block.offset;
  if (registry_.overlapping(Span::at(address, block.bytes))) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the block at {} is open already", address_text(address));
  }
  registry_.add({{address, block.bytes, {Space::device, device}, Purpose::shared}});
  ++slab->second.blocks;
  slab_of_block_[address] = slab;
  return address;
}

void SharedBlocks::close(void* block) {
  const std::scoped_lock lock(mutex_);
  if (!registry_.remove(block, Purpose::shared)) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "{} is not a block of another process", address_text(block));
  }
  const OpenSlabs::iterator slab = slab_of_block_.extract(block).mapped();
  if (--slab->second.blocks > 0) return;
  const auto closed = slabs_.extract(slab);
  backend_.close_shared(closed.key().first, closed.mapped().start);
}

}  // namespace fundal
