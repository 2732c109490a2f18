#include "interop/emulation/device_copies.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace fundal {

SharedCopy DeviceCopies::allocate(Span host, DeviceCopy::Origin origin, int device) {
  std::shared_ptr<void> block = take_memory(host.size() + slack_for(host), device);
  std::byte* const address = place_in(static_cast<std::byte*>(block.get()), host);
  SharedCopy copy = lend(host, address, device);
  copy->origin = origin;
  copy->memory = std::move(block);
  std::fill_n(copy->open, host.size(), std::byte{0xFF});
  return copy;
}

SharedCopy DeviceCopies::lend(Span host, std::byte* device_address, int device) {
  std::byte* const open = memory_.reveal(device_address, host.size());
  return copies_
      .insert(host, std::make_shared<DeviceCopy>(host, DeviceCopy::Origin::lent, device, device_address, open))
      .value;
}

void DeviceCopies::remove(const DeviceCopy& copy) {
  copies_.extract_if(copy.host.begin, [&](const SharedCopy& entered) { return entered.get() == &copy; });
}

SharedCopy DeviceCopies::overlapping(Span host) {
  const auto* const entry = copies_.overlapping(host);
  return entry == nullptr ? nullptr : entry->value;
}

SharedCopy DeviceCopies::at_device_address(const void* address) {
  for (const auto& [begin, entry] : copies_) {
    if (Span::at(entry.value->address, entry.span.size()).contains(address_of(address))) return entry.value;
  }
  return nullptr;
}

std::vector<std::shared_ptr<Overlay>> DeviceCopies::overlays() const {
  std::vector<std::shared_ptr<Overlay>> all;
  for (const auto& [begin, entry] : copies_) {
    if (!entry.value->is_abandoned) all.emplace_back(entry.value, &entry.value->overlay);
  }
  return all;
}

// Not from our pools: an offload runtime's memory is outside their limit, and their waits would hide a missing one.
std::shared_ptr<void> DeviceCopies::take_memory(int64_t bytes, int device) {
  if (bytes >= kLargeOverlayBytes) {
    return {take_from_device(bytes, device), [this](std::byte* block) { memory_.release(block); }};
  }
  const auto size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(bytes, 256))));
  std::vector<std::byte*>& blocks = free_blocks_[{device, size}];
  if (blocks.empty()) {
    constexpr int64_t kBatchBytes = 4 * kLargeOverlayBytes;
    std::byte* const batch = take_from_device(kBatchBytes, device);
    for (int64_t offset = 0; offset < kBatchBytes; offset += size) blocks.push_back(batch + offset);
  }
  std::byte* const taken = blocks.back();
  blocks.pop_back();
  return {taken, [&blocks](std::byte* block) { blocks.push_back(block); }};
}

std::byte* DeviceCopies::take_from_device(int64_t bytes, int device) {
  if (void* const block = memory_.allocate({Space::device, device}, bytes)) return static_cast<std::byte*>(block);
  fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "a directive maps {}, but device {} has {} free", size_text(bytes), device,
       size_text(memory_.free_bytes(device)));
}

}  // namespace fundal
