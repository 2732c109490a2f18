// Lets the program's own loops and directives work on the emulated back end; emulation/ has the parts. Thread-safe.
// On other back ends, only the first five calls may be made, and they do nothing.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "objects/twins.hpp"

namespace fundal {

class Directives;
struct Emulator;

class EmulatedLoops final : public TwinObserver {
 public:
  explicit EmulatedLoops(Backend& backend);
  ~EmulatedLoops() override;

  // fundal_loops_begin and fundal_loops_end.
  void begin();
  void end();
  void require_twins_in_place() const;

  // For a fault's message.
  bool is_closed_to_host(const void* address);

  // Sends the loops of this thread, and of those that never choose, to a device.
  void select(int device);

  // The stream of an OpenACC queue.
  NativeStream stream_of_queue(int device, int queue);

  // Runs `action(directives, emulator, device)` under the emulator's lock.
  template <class Action>
  auto locked(Action action) {
    const auto held = lock();
    return action(*directives_, *emulator_, device());
  }

  void note_deallocation(Span block);

  bool loops_use_host_arrays(int /*device*/) override { return false; }
  int64_t slack_for_twin(Span host) override;
  std::byte* place_twin(std::byte* block, Span host) override;
  void twin_added(const Twin& twin) override;
  void twin_leaving(const Twin& twin) override;
  std::byte* mapped_address(int device, void* host) override;

 private:
  std::unique_lock<std::recursive_mutex> lock();
  [[nodiscard]] int device() const;

  std::unique_ptr<Emulator> emulator_;
  std::unique_ptr<Directives> directives_;
  std::atomic<int> last_selected_{0};
};

}  // namespace fundal
