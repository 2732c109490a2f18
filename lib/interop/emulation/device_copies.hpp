// The emulated device's table of what is present: twins, and the arrays that directives have mapped. Not thread-safe.
#pragma once

#include <map>
#include <memory>

#include "backend/emulated/hidden_memory.hpp"
#include "interop/emulation/overlay.hpp"

namespace fundal {

// Queued work holds on to a copy that has left the table.
struct DeviceCopy {
  enum class Origin {
    mapped,    // by a data clause; the only kind whose references count
    declared,  // a module's variable, for the whole run
    lent,      // a twin, or memory that the program has associated
  };

  DeviceCopy(Span host_span, Origin its_origin, int its_device, std::byte* device_address, std::byte* open_address)
      : host(host_span),
        origin(its_origin),
        device(its_device),
        address(device_address),
        open(open_address),
        overlay(host_span, open_address) {}

  [[nodiscard]] std::byte* address_for(int64_t host_address) const { return address + (host_address - host.begin); }
  [[nodiscard]] std::byte* bytes_for(int64_t host_address) const { return open + (host_address - host.begin); }
  [[nodiscard]] bool is_unused() const { return origin == Origin::mapped && structured + dynamic == 0; }

  Span host;
  Origin origin;
  int device;
  std::byte* address;  // as the program knows it
  std::byte* open;     // as we may touch it
  Overlay overlay;
  int64_t structured = 0;     // references by regions under way
  int64_t dynamic = 0;        // references by enter data
  bool is_abandoned = false;  // its host array has been deallocated, so it must not be shown there
  std::shared_ptr<void> memory = {};
};

using SharedCopy = std::shared_ptr<DeviceCopy>;

class DeviceCopies {
 public:
  explicit DeviceCopies(HiddenMemory& memory) : memory_(memory) {}

  // These must not overlap another. New memory is filled with NaN.
  SharedCopy allocate(Span host, DeviceCopy::Origin origin, int device);
  SharedCopy lend(Span host, std::byte* device_address, int device);

  void remove(const DeviceCopy& copy);

  // Null if there is none.
  SharedCopy overlapping(Span host);
  SharedCopy at_device_address(const void* address);

  // All but the abandoned.
  [[nodiscard]] std::vector<std::shared_ptr<Overlay>> overlays() const;

 private:
  std::shared_ptr<void> take_memory(int64_t bytes, int device);
  std::byte* take_from_device(int64_t bytes, int device);

  HiddenMemory& memory_;
  SpanMap<SharedCopy> copies_;
  std::map<std::pair<int, int64_t>, std::vector<std::byte*>> free_blocks_;  // small ones, by device and size
};

}  // namespace fundal
