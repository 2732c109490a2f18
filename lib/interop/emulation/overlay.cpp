#include "interop/emulation/overlay.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "report/log.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): null unless the program has the sanitizer
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t bytes);

namespace fundal {
namespace {

// MREMAP_DONTUNMAP, which older C libraries lack. It leaves no hole that another thread's mmap could fall into.
constexpr int kKeepSourceMapped = 4;

int64_t page_bytes() { return getpagesize(); }

// The system moves a whole table of pages in one step, where both sides lie alike within it.
int64_t table_bytes() { return page_bytes() * (page_bytes() / 8); }

int64_t next_like(int64_t from, int64_t model, int64_t unit) { return from + ((model - from) & (unit - 1)); }

// Not the C library's mremap, which MPI libraries replace with ones that may drop its last argument.
bool remap(std::byte* from, int64_t from_bytes, std::byte* to, int64_t bytes, int flags) {
  return syscall(SYS_mremap, from, from_bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED | flags, to) == address_of(to);
}

bool move_pages(std::byte* from, std::byte* to, int64_t bytes) {
  return remap(from, bytes, to, bytes, kKeepSourceMapped);
}

void move_pages_back(std::byte* from, std::byte* to, int64_t bytes) {
  if (move_pages(from, to, bytes)) return;
  log(LogLevel::error, "emulated: the system would not give a host array its pages back; raise vm.max_map_count");
  std::abort();
}

// Constants are mapped too, and may lie in memory that cannot be written.
void write_if_different(const std::vector<std::byte>& bytes, std::byte* to) {
  if (!std::equal(bytes.begin(), bytes.end(), to)) std::ranges::copy(bytes, to);
}

}  // namespace

int64_t slack_for(Span host) { return host.size() < kLargeOverlayBytes ? 0 : page_bytes(); }

std::byte* place_in(std::byte* block, Span host) {
  return slack_for(host) == 0 ? block : pointer_to(next_like(address_of(block), host.begin, page_bytes()));
}

void allow_access(Span host) {
  if (__asan_unpoison_memory_region != nullptr) {
    __asan_unpoison_memory_region(pointer_to(host.begin), static_cast<std::size_t>(host.size()));
  }
}

Overlay::Overlay(Span host, std::byte* device) : host_(host), device_(device) {
  const Span pages{round_up(host.begin, page_bytes()), host.end - host.end % page_bytes()};
  if (host.size() >= kLargeOverlayBytes && prepare_pages(pages)) {
    move_bytes_of({host.begin, pages.begin});
    move_bytes_of({pages.end, host.end});
  } else {
    move_bytes_of(host);
  }
}

Overlay::~Overlay() {
  if (parking_.size() > 0) munmap(pointer_to(parking_.begin), static_cast<std::size_t>(parking_.size()));
}

void Overlay::move_bytes_of(Span span) {
  const std::vector<std::byte> room(static_cast<std::size_t>(span.size()));
  if (!room.empty()) bytes_.push_back({span, room, room});
}

bool Overlay::prepare_pages(Span pages) {
  const int64_t each = pages.size() + table_bytes();
  void* const parking =
      mmap(nullptr, static_cast<std::size_t>(2 * each), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (parking == MAP_FAILED) return false;
  parking_ = Span::at(parking, 2 * each);
  parked_host_ = pointer_to(next_like(parking_.begin, pages.begin, table_bytes()));
  parked_device_ = pointer_to(next_like(parking_.begin + each, pages.begin, table_bytes()));
  // From no bytes, the system maps shared pages once more. It refuses a copy that lies otherwise within its pages.
  if (!remap(on_device(pages.begin), 0, parked_device_, pages.size(), 0)) return false;
  pages_ = pages;
  return true;
}

void Overlay::show() {
  // Linux before 5.13 cannot do it, and nor can some later ones if the array spans two mappings.
  if (pages_.size() > 0 && !show_pages()) move_bytes_of(std::exchange(pages_, {}));
  for (Bytes& bytes : bytes_) show(bytes);
}

bool Overlay::show_pages() {
  std::byte* const host = pointer_to(pages_.begin);
  if (!move_pages(host, parked_host_, pages_.size())) return false;
  if (move_pages(parked_device_, host, pages_.size())) return true;
  move_pages_back(parked_host_, host, pages_.size());
  return false;
}

bool Overlay::hide() {
  if (pages_.size() > 0) {
    move_pages_back(pointer_to(pages_.begin), parked_device_, pages_.size());
    move_pages_back(parked_host_, pointer_to(pages_.begin), pages_.size());
  }
  bool was_written_twice = false;
  for (Bytes& bytes : bytes_) was_written_twice = hide(bytes) || was_written_twice;
  return was_written_twice;
}

void Overlay::show(Bytes& bytes) {
  allow_access(bytes.span);
  std::copy_n(pointer_to(bytes.span.begin), bytes.span.size(), bytes.of_host.begin());
  std::copy_n(on_device(bytes.span.begin), bytes.span.size(), bytes.as_shown.begin());
  write_if_different(bytes.as_shown, pointer_to(bytes.span.begin));
}

// Loops that had the device address have written there, and what they wrote must stay.
bool Overlay::hide(Bytes& bytes) {
  std::byte* const host = pointer_to(bytes.span.begin);
  std::byte* const device = on_device(bytes.span.begin);
  const std::vector<std::byte>& shown = bytes.as_shown;
  const bool is_written_here = !std::equal(shown.begin(), shown.end(), host);
  const bool is_written_twice = is_written_here && !std::equal(shown.begin(), shown.end(), device);
  if (is_written_twice) {
    for (std::size_t k = 0; k < shown.size(); ++k) {
      if (host[k] != shown[k]) device[k] = host[k];
    }
  } else if (is_written_here) {
    std::copy_n(host, shown.size(), device);
  }
  write_if_different(bytes.of_host, host);
  return is_written_twice;
}

}  // namespace fundal
