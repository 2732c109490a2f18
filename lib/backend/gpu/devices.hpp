// The vendor's per-thread current device, and the context of each.
#pragma once

#include "backend/gpu/vendor.hpp"

#include <atomic>
#include <mutex>
#include <vector>

#include "backend/backend.hpp"
#include "backend/gpu/errors.hpp"

namespace fundal {

inline GPU(Stream_t) stream_of(Queue queue) { return static_cast<GPU(Stream_t)>(queue.stream); }

class Devices {
 public:
  // Makes a device current for as long as it lives.
  class Scope {
   public:
    Scope(Devices& devices, int device);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    vendor::Context previous_;
    bool restore_ = false;
  };

  // Under the strictest kind of capture, which the program may have begun on any thread, allocating or waiting for
  // some other stream would spoil it. For as long as this lives, they do not.
  class BesideCaptures {
   public:
    BesideCaptures() { vendor::exchange_capture_mode(mode_); }
    BesideCaptures(const BesideCaptures&) = delete;
    BesideCaptures& operator=(const BesideCaptures&) = delete;
    ~BesideCaptures() { vendor::exchange_capture_mode(mode_); }

   private:
    GPU(StreamCaptureMode) mode_ = GPU(StreamCaptureModeRelaxed);
  };

  // What nearly every call to the vendor needs around it.
  struct Call {
    Scope scope;
    BesideCaptures beside_captures = {};
  };

  explicit Devices(int count) : states_(static_cast<std::size_t>(count)) {}

  [[nodiscard]] int count() const { return static_cast<int>(states_.size()); }
  [[nodiscard]] int current() const;
  void make_current(int device);
  // False before its first use, and after a pause.
  bool is_running(int device) { return states_[static_cast<std::size_t>(device)].ready; }

  int multiprocessors(int device) { return started(device).multiprocessors; }
  int warp_threads(int device) { return started(device).warp_threads; }
  bool can_start_early(int device) { return started(device).can_start_early; }

  // See Backend::pause.
  void pause(bool holds_anything);

 private:
  struct State {
    std::mutex starting;
    std::atomic<bool> ready{false};
    std::atomic<vendor::Context> context{vendor::kNoContext};
    bool may_change_context = false;

    // An allocation that dies with the context, which cannot be asked itself once it has been destroyed.
    std::atomic<void*> witness{nullptr};
    std::atomic<std::uint64_t> witness_number{0};

    int multiprocessors = 0;
    int warp_threads = 0;
    bool can_start_early = false;
  };

  State& started(int device);
  void adopt_context(State& state, int device) const;
  static bool has_live_context(const State& state);
  [[noreturn]] static void refuse_dead_context(int device);

  std::vector<State> states_;
};

}  // namespace fundal
