// Streams and events behind their handles.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "memory/pools.hpp"
#include "runtime/handles.hpp"

namespace fundal {

class Streams {
 public:
  Streams(Backend& backend, Pools& pools) : backend_(backend), pools_(pools) {}

  fundal_stream create_stream(unsigned flags, int priority);
  fundal_stream wrap_stream(NativeStream native, unsigned flags);
  void destroy(fundal_stream stream);

  // Nothing for the null handle.
  OptionalStream find(fundal_stream stream);

  // The current device's default stream for the null handle.
  Queue queue(fundal_stream stream);

  fundal_event create_event(unsigned flags);
  fundal_event wrap_event(NativeEvent native, unsigned flags);
  void destroy(fundal_event event);
  NativeEvent native(fundal_event event) { return events_.get(event).native; }
  void record(fundal_event event, fundal_stream stream);
  double seconds_between(fundal_event start, fundal_event stop);

 private:
  struct Stream {
    Queue queue;
    bool owned;
  };

  struct Event {
    NativeEvent native;
    std::optional<int> device;  // not known for the program's own
    bool timed;
    bool owned;
  };

  // Programs pass native handles too. Putting off the destruction of the latest keeps their addresses from being
  // reused, so that a stale one can be told from a new one and gets a message where the GPU runtime would crash.
  struct Retired {
    void* native;
    std::function<void()> destroy;
  };

  void retire(Retired retired);
  void refuse_retired(void* native, const char* kind);

  Backend& backend_;
  Pools& pools_;
  Handles<fundal_stream, Stream> streams_{"stream"};
  Handles<fundal_event, Event> events_{"event"};
  std::mutex retired_mutex_;
  std::deque<Retired> retired_;
};

}  // namespace fundal
