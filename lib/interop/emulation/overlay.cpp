#include "interop/emulation/overlay.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "report/log.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): null unless the program has the sanitizer
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t bytes);

namespace fundal {
namespace {

int64_t page_bytes() { return getpagesize(); }

void require_moved(bool is_moved) {
  if (is_moved) return;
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
  // The system refuses a copy that lies otherwise within its pages.
  if (host.size() >= kLargeOverlayBytes && device_pages_.emplace(pages).park_view_of(on_device(pages.begin))) {
    host_pages_.emplace(pages);
    pages_ = pages;
    move_bytes_of({host.begin, pages.begin});
    move_bytes_of({pages.end, host.end});
  } else {
    move_bytes_of(host);
  }
}

void Overlay::move_bytes_of(Span span) {
  const std::vector<std::byte> room(static_cast<std::size_t>(span.size()));
  if (!room.empty()) bytes_.push_back({span, room, room});
}

void Overlay::show() {
  if (pages_.size() > 0 && !show_pages()) move_bytes_of(std::exchange(pages_, {}));
  for (Bytes& bytes : bytes_) show(bytes);
}

bool Overlay::show_pages() {
  if (!host_pages_->park()) return false;
  if (device_pages_->bring_home()) return true;
  require_moved(host_pages_->bring_home());
  return false;
}

bool Overlay::hide() {
  if (pages_.size() > 0) require_moved(device_pages_->park() && host_pages_->bring_home());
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
