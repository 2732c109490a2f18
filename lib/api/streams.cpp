#include "api/guard.hpp"

using namespace fundal;

fundal_status fundal_stream_create(fundal_stream* stream, unsigned flags, int priority) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_stream& result = required(stream, "stream");
    result = runtime.streams.create_stream(flags, priority);
  });
}

fundal_status fundal_stream_priority_range(int* least_urgent, int* most_urgent) {
  return guarded(__func__, [&](Runtime& runtime) {
    const PriorityRange range = runtime.backend.priority_range(runtime.device_choice.current());
    std::tie(required(least_urgent, "least_urgent"), required(most_urgent, "most_urgent")) =
        std::pair(range.least_urgent, range.most_urgent);
  });
}

fundal_status fundal_stream_wrap(fundal_stream* stream, void* native, unsigned flags) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_stream& result = required(stream, "stream");
    result = runtime.streams.wrap_stream(native, flags);
  });
}

fundal_status fundal_stream_wrap_acc_queue(fundal_stream* stream, int queue) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_stream& result = required(stream, "stream");
    const int device = runtime.device_choice.current();
    std::optional<NativeStream> native = runtime.bridge.stream_of_queue(device, queue);
    if (runtime.backend.traits().is_emulation() && (declared_loops & FUNDAL_LOOPS_OFFLOADED) != 0) {
      native = runtime.emulated_loops.stream_of_queue(device, queue);
    }
    result = native ? runtime.streams.wrap_stream(*native, 0) : runtime.streams.blocking_stream();
  });
}

fundal_status fundal_stream_native(fundal_stream stream, void** native) {
  return guarded(__func__, [&](Runtime& runtime) { required(native, "native") = runtime.streams.native(stream); });
}

fundal_status fundal_stream_sync(fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.streams.sync(stream);
    runtime.late_failures.report();
  });
}

fundal_status fundal_stream_query(fundal_stream stream, int* done) {
  return guarded(__func__, [&](Runtime& runtime) {
    required(done, "done") = runtime.streams.is_idle(stream) ? 1 : 0;
    if (*done != 0) runtime.late_failures.report();
  });
}

fundal_status fundal_stream_wait(fundal_stream stream, fundal_event event) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.streams.wait(stream, event); });
}

fundal_status fundal_stream_destroy(fundal_stream stream) {
  if (stream == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.streams.destroy(stream); });
}

fundal_status fundal_event_create(fundal_event* event, unsigned flags) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_event& result = required(event, "event");
    result = runtime.streams.create_event(flags);
  });
}

fundal_status fundal_event_wrap(fundal_event* event, void* native, unsigned flags) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_event& result = required(event, "event");
    result = runtime.streams.wrap_event(native, flags);
  });
}

fundal_status fundal_event_native(fundal_event event, void** native) {
  return guarded(__func__, [&](Runtime& runtime) { required(native, "native") = runtime.streams.native(event); });
}

fundal_status fundal_event_record(fundal_event event, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.streams.record(event, stream); });
}

fundal_status fundal_event_sync(fundal_event event) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.streams.sync(event);
    runtime.late_failures.report();
  });
}

fundal_status fundal_event_query(fundal_event event, int* done) {
  return guarded(__func__, [&](Runtime& runtime) {
    required(done, "done") = runtime.streams.is_complete(event) ? 1 : 0;
    if (*done != 0) runtime.late_failures.report();
  });
}

fundal_status fundal_event_elapsed(fundal_event start, fundal_event stop, double* seconds) {
  return guarded(
      __func__, [&](Runtime& runtime) { required(seconds, "seconds") = runtime.streams.seconds_between(start, stop); });
}

fundal_status fundal_event_destroy(fundal_event event) {
  if (event == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.streams.destroy(event); });
}
