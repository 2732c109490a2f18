// The emulated back end's streams and events. Work runs only when something waits for it, so a missing wait always
// shows. The ordering rules are CUDA's. Not thread-safe.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/recorder.hpp"

namespace fundal {

class LateStreams {
 public:
  explicit LateStreams(int devices);

  NativeStream create_stream(int device, bool blocking);
  void destroy_stream(Queue queue);
  void enqueue(Queue queue, std::function<void()> work);
  void sync_stream(Queue queue);
  void sync_streams(const std::vector<Queue>& queues);
  void sync_device(int device);
  void wait_event(Queue queue, NativeEvent event);

  NativeEvent create_event();
  void destroy_event(NativeEvent event);
  void record_event(NativeEvent event, Queue queue);
  void sync_event(NativeEvent event);
  double seconds_between(NativeEvent start, NativeEvent stop);

  void begin_capture(Queue queue) { recorder_.begin(queue, find(queue)->blocking); }
  Recorder& recorder() { return recorder_; }

  // Asking moves the work on by one step, so that polling ends.
  bool is_idle(Queue queue);
  bool is_complete(NativeEvent event);

 private:
  struct Stream;
  using Time = std::chrono::steady_clock::time_point;

  // The point at which a stream has finished that many tasks.
  struct Mark {
    std::shared_ptr<Stream> stream;
    int64_t tasks = 0;
  };

  struct Task {
    std::vector<Mark> after;
    std::function<void()> work;
  };

  struct Stream {
    int device = 0;
    bool blocking = true;
    int64_t finished = 0;
    int64_t latest_work = 0;  // its number among the work of all streams
    std::deque<Task> pending = {};
  };

  struct Event {
    Mark mark;
    std::shared_ptr<Time> time;
  };

  std::shared_ptr<Stream> find(Queue queue);
  Event& find(NativeEvent event);
  Mark append(Queue queue, Task task);
  void forget_idle();
  static Mark end_of(const std::shared_ptr<Stream>& stream);
  static void run_to(const Mark& mark);
  static void run_to_all(std::vector<Mark> marks);
  static bool poll(const Mark& mark);

  std::vector<std::shared_ptr<Stream>> default_streams_;
  std::map<int64_t, std::shared_ptr<Stream>> streams_;

  // Those that may have work, so that idle ones cost nothing.
  std::map<int64_t, std::shared_ptr<Stream>> busy_;
  int64_t work_count_ = 0;
  Recorder recorder_;
  std::map<int64_t, Event> events_;
  int64_t last_handle_ = 4096;
};

}  // namespace fundal
