// Graph capture for the back ends that have no GPU runtime to do it. The rules, and the penalty for breaking them, are
// CUDA's: the capture is spoilt, and ending it fails. Not thread-safe.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backend/backend.hpp"

namespace fundal {

class Recorder {
 public:
  using Work = std::function<void()>;

  [[nodiscard]] bool is_idle() const { return members_.empty(); }
  [[nodiscard]] int64_t capture_of(Queue queue) const;

  // `is_blocking` says whether the stream and the null stream wait for each other.
  void begin(Queue queue, bool is_blocking);
  NativeGraph end(Queue queue);
  void hold(Queue queue, std::shared_ptr<void> token);

  // These three return true if the step has become part of a capture, and false if the caller must carry it out.
  bool record(Queue queue, const Work& work);
  bool record_event(NativeEvent event, Queue queue);
  bool wait_event(Queue queue, NativeEvent event, bool is_blocking);

  // These spoil any capture that the wait would involve.
  void before_wait(Queue queue);
  void before_wait(NativeEvent event);
  void before_device_wait(int device);

  // All of a graph's work, in an order that respects its streams.
  [[nodiscard]] Work replay_of(NativeGraph graph) const;
  void destroy(NativeGraph graph);

 private:
  // How many steps of each stream are known to have come before.
  using Progress = std::map<NativeStream, int64_t>;

  struct Capture {
    int64_t number;
    Queue origin;
    bool is_spoilt = false;
    std::vector<Work> steps = {};
    std::vector<std::shared_ptr<void>> tokens = {};
  };

  struct Member {
    std::shared_ptr<Capture> capture;
    bool is_blocking;
    Progress progress = {};
  };

  [[nodiscard]] std::shared_ptr<Capture> capture_involving(Queue queue) const;
  Member* member(Queue queue);
  [[noreturn]] static void spoil(Capture& capture, const char* cause);

  std::map<NativeStream, Member> members_;
  std::map<NativeEvent, Member> marks_;  // the stream as it was when each event was recorded
  std::map<NativeGraph, std::shared_ptr<Capture>> graphs_;
  int64_t captures_begun_ = 0;
};

}  // namespace fundal
