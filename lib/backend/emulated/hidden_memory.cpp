#include "backend/emulated/hidden_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "backend/emulated/emulated_backend.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

std::byte* map(int64_t bytes, int protection, int file) {
  const int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  void* const memory = mmap(nullptr, static_cast<std::size_t>(bytes), protection, flags, file, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<std::byte*>(memory);
}

void unmap(std::byte* memory, std::byte* alias, int64_t bytes) {
  if (memory != nullptr) munmap(memory, static_cast<std::size_t>(bytes));
  if (alias != nullptr && alias != memory) munmap(alias, static_cast<std::size_t>(bytes));
}

}  // namespace

HiddenMemory::~HiddenMemory() {
  for (const auto& [begin, entry] : regions_) {
    if (entry.value.mapped) unmap(pointer_to(begin), entry.value.alias, entry.span.size());
  }
}

void* HiddenMemory::allocate(Place place, int64_t bytes) {
  if (bytes > (place.on_gpu() ? free_bytes(place.device) : kEmulatedDeviceBytes)) return nullptr;

  std::byte* memory = nullptr;
  std::byte* alias = nullptr;
  if (place.space != Space::device) {
    memory = alias = map(bytes, PROT_READ | PROT_WRITE, -1);
  } else if (const int file = memfd_create("fundal-emulated", MFD_CLOEXEC); file >= 0) {
    if (ftruncate(file, bytes) == 0) {
      memory = map(bytes, PROT_NONE, file);
      alias = map(bytes, PROT_READ | PROT_WRITE, file);
    }
    close(file);
  }
  if (memory == nullptr || alias == nullptr) {
    unmap(memory, alias, bytes);
    return nullptr;
  }

  regions_.insert(Span::at(memory, bytes), {place, alias, true});
  if (place.on_gpu()) used_[static_cast<std::size_t>(place.device)] += bytes;
  return memory;
}

void HiddenMemory::release(void* memory) {
  const auto* const entry = regions_.containing(address_of(memory));
  if (entry == nullptr || entry->span.begin != address_of(memory) || !entry->value.mapped) {
    fail(FUNDAL_ERR_BACKEND, "emulated: {} is not an allocation", address_text(memory));
  }
  const auto [span, region] = *entry;
  regions_.erase(span.begin);
  if (region.place.on_gpu()) used_[static_cast<std::size_t>(region.place.device)] -= span.size();
  unmap(pointer_to(span.begin), region.alias, span.size());
}

void HiddenMemory::pin(void* host, int64_t bytes) {
  if (regions_.overlapping(Span::at(host, bytes)) != nullptr) {
    fail(FUNDAL_ERR_BACKEND, "emulated: {} is already pinned", address_text(host));
  }
  regions_.insert(Span::at(host, bytes), {{Space::pinned, 0}, static_cast<std::byte*>(host), false});
}

void HiddenMemory::unpin(void* host) { regions_.erase(address_of(host)); }

int64_t HiddenMemory::free_bytes(int device) const {
  return kEmulatedDeviceBytes - used_[static_cast<std::size_t>(device)];
}

Region HiddenMemory::locate(const void* address) {
  const auto* const entry = regions_.containing(address_of(address));
  return entry == nullptr ? Region{} : Region{entry->value.place, entry->span};
}

std::byte* HiddenMemory::reveal(const void* address, int64_t bytes) {
  const Span span = Span::at(address, bytes);
  const auto* const entry = regions_.overlapping(span);
  if (entry == nullptr) return pointer_to(span.begin);
  if (!entry->span.contains(span)) {
    fail(FUNDAL_ERR_BACKEND, "emulated: the {} bytes at {} are not all of one allocation", bytes,
         address_text(address));
  }
  return entry->value.alias + (span.begin - entry->span.begin);
}

}  // namespace fundal
