// Streams and events behind their handles.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "backend/device_choice.hpp"
#include "memory/pools.hpp"
#include "runtime/native_handles.hpp"

namespace fundal {

class Streams {
 public:
  Streams(Backend& backend, Waits& waits, DeviceChoice& device_choice, Pools& pools)
      : backend_(backend), waits_(waits), device_choice_(device_choice), pools_(pools) {}

  fundal_stream create_stream(unsigned flags, int priority);
  fundal_stream wrap_stream(NativeStream native, unsigned flags);
  // One on which every call blocks.
  fundal_stream blocking_stream();
  void destroy(fundal_stream stream);

  // Nothing for the null handle, or one that blocks.
  OptionalStream find(fundal_stream stream);

  // In these, the null handle is the current device's default stream.
  NativeStream native(fundal_stream stream);
  void sync(fundal_stream stream);
  bool is_idle(fundal_stream stream);
  void wait(fundal_stream stream, fundal_event event);

  fundal_event create_event(unsigned flags);
  fundal_event wrap_event(NativeEvent native, unsigned flags);
  void destroy(fundal_event event);
  NativeEvent native(fundal_event event) { return events_.get(event).native; }
  void record(fundal_event event, fundal_stream stream);
  void sync(fundal_event event);
  bool is_complete(fundal_event event);
  double seconds_between(fundal_event start, fundal_event stop);

  // Destroys what was put off. True if no stream or event of the program's is left.
  bool finish_retiring();

 private:
  struct Stream {
    int device;
    bool blocks = false;
  };

  struct Event {
    std::optional<int> device;  // not known for the program's own
    bool timed = true;
    std::optional<Queue> recorded_on = std::nullopt;
  };

  // Programs pass native handles too. Putting off the destruction of the latest keeps their addresses from being
  // reused, so that a stale one can be told from a new one and gets a message where the GPU runtime would crash.
  struct Retired {
    void* native;
    std::function<void()> destroy;
  };

  Queue queue(fundal_stream stream);
  int64_t capture_holding(const Event& event);
  NativeEvent awaitable(fundal_event event);
  void retire(Retired retired);
  void refuse_retired(void* native, const char* kind);

  Backend& backend_;
  Waits& waits_;
  DeviceChoice& device_choice_;
  Pools& pools_;
  NativeHandles<fundal_stream, Stream> streams_{"stream"};
  NativeHandles<fundal_event, Event> events_{"event"};
  std::mutex retired_mutex_;
  std::deque<Retired> retired_;
};

}  // namespace fundal
