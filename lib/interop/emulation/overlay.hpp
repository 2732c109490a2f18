// Shows a device copy at its host array's own addresses. A loop then finds it by any path, and no pointer is changed.
//
// The whole pages of a large array change places in the page table. A small array, and the ends of a large one, share
// pages with other variables, so their bytes change places instead.
#pragma once

#include <optional>
#include <vector>

#include "system/parked_pages.hpp"

namespace fundal {

// From this size on, moving pages is faster than moving bytes.
constexpr int64_t kLargeOverlayBytes = 64 * KiB;

// Pages can move only if the device copy lies as its host array does within a page. This is the room to add to a block
// for that, and the copy's place in the block.
int64_t slack_for(Span host);
std::byte* place_in(std::byte* block, Span host);

// AddressSanitizer would object to our touching a variable whose procedure has returned.
void allow_access(Span host);

class Overlay {
 public:
  // `device` is an address of the copy that the CPU may always touch.
  Overlay(Span host, std::byte* device);

  // Overlays that overlap are hidden in the reverse order.
  void show();
  // True if moved bytes were written both at the host's addresses and at the device's, where neither saw the other.
  bool hide();

 private:
  struct Bytes {
    Span span;
    std::vector<std::byte> of_host;
    std::vector<std::byte> as_shown;
  };

  [[nodiscard]] std::byte* on_device(int64_t host_address) const { return device_ + (host_address - host_.begin); }
  void move_bytes_of(Span span);
  bool show_pages();
  void show(Bytes& bytes);
  bool hide(Bytes& bytes);

  Span host_;
  std::byte* device_;
  std::vector<Bytes> bytes_;
  Span pages_;  // empty if none move
  std::optional<ParkedPages> host_pages_;
  std::optional<ParkedPages> device_pages_;
};

}  // namespace fundal
