// Waiting for a stream or a device, without spoiling a graph.
//
// While a stream is being captured, GPU runtimes punish a wait for it or for its device by discarding the capture. They
// have no call that says whether any stream is, so we ask about each that could be.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "backend/backend.hpp"

namespace fundal {

// Refuses, with advice, what cannot be done on a queue that is being captured. `what` is the sentence's subject.
void require_uncaptured(Queue queue, const char* what);

class Waits {
 public:
  explicit Waits(Backend& backend) : backend_(backend), used_(static_cast<std::size_t>(backend.device_count())) {}

  // The queue with its capture filled in.
  Queue as_of_now(Queue queue);

  // Whether the capture that a queue was once seen in goes on. Its stream may have been destroyed since.
  bool is_under_way(Queue seen);

  // The program has this stream's native handle, so it can begin a capture unseen.
  void watch(Queue queue);
  void unwatch(NativeStream stream);

  Queue begin_capture(Queue queue);

  // Devices that the library has never touched are not waited for, which would start them.
  void note_use(int device);

  // Runs an action that waits for a device, or for FUNDAL_ALL_DEVICES. False, and nothing done, during a capture there.
  template <class Action>
  bool unless_capturing(int device, Action action) {
    const std::shared_lock no_capture_begins(beginning_);
    if (is_capturing(device)) return false;
    action();
    return true;
  }

  bool try_device(int device);

  // These refuse during a capture.
  void for_device(int device);
  void for_stream(Queue queue);

 private:
  struct Watched {
    int device;
    bool for_good;  // otherwise until its capture is over
  };

  bool is_capturing(int device);

  template <class Action>
  void for_each_used(int device, Action action);

  Backend& backend_;
  std::vector<std::atomic<bool>> used_;
  std::shared_mutex beginning_;
  std::mutex mutex_;
  std::map<NativeStream, Watched> watched_;
  std::atomic<bool> any_watched_{false};
};

}  // namespace fundal
