#include "backend/emulated/hidden_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <utility>

#include "backend/emulated/emulated_backend.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

constexpr int64_t kAnyPageBytes = 64 * KiB;  // a multiple of the page size on every CPU that we know

std::byte* map(int64_t bytes, int protection, int file, int64_t offset) {
  const int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  void* const memory = mmap(nullptr, static_cast<std::size_t>(bytes), protection, flags, file, offset);
  return memory == MAP_FAILED ? nullptr : static_cast<std::byte*>(memory);
}

void unmap(std::byte* memory, std::byte* alias, int64_t bytes) {
  if (memory != nullptr) munmap(memory, static_cast<std::size_t>(bytes));
  if (alias != nullptr && alias != memory) munmap(alias, static_cast<std::size_t>(bytes));
}

struct KeyContents {
  int64_t process;
  int64_t file;
  int64_t offset;
  int64_t bytes;
  int64_t device;
  int64_t unused[3];
};

}  // namespace

HiddenMemory::HiddenMemory(int devices)
    : protection_(PROT_NONE),
      file_(memfd_create("fundal-emulated", MFD_CLOEXEC)),
      used_(static_cast<std::size_t>(devices)) {}

HiddenMemory::~HiddenMemory() {
  for (const auto& [begin, entry] : regions_) {
    if (entry.value.origin != Mapping::pinned_in_place) unmap(pointer_to(begin), entry.value.alias, entry.span.size());
  }
  close(file_);
}

void* HiddenMemory::allocate(Place place, int64_t bytes) {
  if (bytes > (place.on_gpu() ? free_bytes(place.device) : kEmulatedDeviceBytes)) return nullptr;

  void* memory = nullptr;
  if (place.space != Space::device) {
    memory = map(bytes, PROT_READ | PROT_WRITE, -1, 0);
    if (memory != nullptr)
      regions_.insert(Span::at(memory, bytes), {place, static_cast<std::byte*>(memory), Mapping::allocated});
  } else {
    const int64_t offset = std::exchange(file_bytes_, file_bytes_ + round_up(bytes, kAnyPageBytes));
    if (ftruncate(file_, file_bytes_) == 0)
      memory = map_twice({place, nullptr, Mapping::allocated, offset}, file_, bytes);
  }
  if (memory != nullptr && place.on_gpu()) used_[static_cast<std::size_t>(place.device)] += bytes;
  return memory;
}

void* HiddenMemory::map_twice(Mapping mapping, int file, int64_t bytes) {
  std::byte* const memory = map(bytes, protection_, file, mapping.offset);
  mapping.alias = map(bytes, PROT_READ | PROT_WRITE, file, mapping.offset);
  if (memory == nullptr || mapping.alias == nullptr) {
    unmap(memory, mapping.alias, bytes);
    return nullptr;
  }
  mapping.parked = std::make_shared<ParkedPages>(Span::at(memory, round_up(bytes, int64_t{getpagesize()})));
  regions_.insert(Span::at(memory, bytes), mapping);
  return memory;
}

void HiddenMemory::release(void* memory) {
  const auto* const entry = regions_.containing(address_of(memory));
  if (entry == nullptr || entry->span.begin != address_of(memory) || entry->value.origin == Mapping::pinned_in_place) {
    fail(FUNDAL_ERR_BACKEND, "emulated: {} is not an allocation", address_text(memory));
  }
  const auto [span, region] = *entry;
  regions_.erase(span.begin);
  unmap(pointer_to(span.begin), region.alias, span.size());
  if (region.origin == Mapping::opened) return;
  if (region.place.on_gpu()) used_[static_cast<std::size_t>(region.place.device)] -= span.size();
  if (region.place.space == Space::device) {
    fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, region.offset, round_up(span.size(), kAnyPageBytes));
  }
}

SharingKey HiddenMemory::share(void* memory) {
  const auto& [span, region] = *regions_.containing(address_of(memory));
  return std::bit_cast<SharingKey>(KeyContents{getpid(), file_, region.offset, span.size(), region.place.device, {}});
}

int HiddenMemory::device_of(const SharingKey& key) { return static_cast<int>(std::bit_cast<KeyContents>(key).device); }

void* HiddenMemory::open_shared(int device, const SharingKey& key) {
  const auto theirs = std::bit_cast<KeyContents>(key);
  const std::string path = text("/proc/{}/fd/{}", theirs.process, theirs.file);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) fail(FUNDAL_ERR_BACKEND, "emulated: {} cannot be opened", path);
  void* const memory =
      map_twice({{Space::device, device}, nullptr, Mapping::opened, theirs.offset}, file, theirs.bytes);
  close(file);
  if (memory == nullptr) fail(FUNDAL_ERR_BACKEND, "emulated: {} cannot be mapped", path);
  return memory;
}

// A change of protection costs time for every page that is in place, so they are parked while it changes.
void HiddenMemory::open_to_host(bool is_open) {
  protection_ = is_open ? PROT_READ | PROT_WRITE : PROT_NONE;
  for (const auto& [begin, entry] : regions_) {
    if (entry.value.place.space != Space::device) continue;
    Mapping& mapping = regions_.containing(begin)->value;
    if (is_open && std::exchange(mapping.is_parked, false) && mapping.parked->bring_home()) continue;
    if (!is_open) mapping.is_parked = mapping.parked->park();
    if (mprotect(pointer_to(begin), static_cast<std::size_t>(entry.span.size()), protection_) != 0) {
      fail(FUNDAL_ERR_BACKEND, "emulated: the system would not change the protection of device memory");
    }
  }
}

void HiddenMemory::pin(void* host, int64_t bytes) {
  if (regions_.overlapping(Span::at(host, bytes)) != nullptr) {
    fail(FUNDAL_ERR_BACKEND, "emulated: {} is already pinned", address_text(host));
  }
  regions_.insert(Span::at(host, bytes), {{Space::pinned, 0}, static_cast<std::byte*>(host), Mapping::pinned_in_place});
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
