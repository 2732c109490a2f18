// The vendor's errors, and its per-thread current device.
#pragma once

#include "backend/gpu/vendor.hpp"

#include <atomic>
#include <mutex>
#include <vector>

#include "backend/backend.hpp"

namespace fundal {

// Throws unless the status is success, and leaves nothing in the last-error slot.
void check(vendor::Status status, const char* action);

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

  explicit Devices(int count) : states_(static_cast<std::size_t>(count)) {}

  [[nodiscard]] int count() const { return static_cast<int>(states_.size()); }
  [[nodiscard]] int current() const;
  void make_current(int device);
  int multiprocessors(int device) { return started(device).multiprocessors; }
  int warp_threads(int device) { return started(device).warp_threads; }

 private:
  struct State {
    std::mutex starting;
    std::atomic<bool> ready{false};
    vendor::Context context = vendor::kNoContext;
    int multiprocessors = 0;
    int warp_threads = 0;
  };

  State& started(int device);

  std::vector<State> states_;
};

}  // namespace fundal
