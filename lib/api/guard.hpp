// The edge between C and C++: exceptions become a status and the thread's last error.
#pragma once

#include "base/required.hpp"
#include "fundal_bindings.h"
#include "runtime/runtime.hpp"

namespace fundal {

// Call it from a catch block.
fundal_status report_current_exception(const char* call) noexcept;

// Runs `body(runtime)` as the entry point `call`, under that name in a profiler.
// Frees are spared the search for offload runtimes, which gains them nothing.
template <bool kIsFree = false, class Body>
fundal_status guarded(const char* call, Body body) noexcept {
  try {
    Runtime& running = runtime();
    if (!kIsFree) running.bridge.notice_new_runtimes();
    running.backend.begin_range(call);
    const Cleanup end_range([&] { running.backend.end_range(); });
    body(running);
    return FUNDAL_SUCCESS;
  } catch (...) {
    return report_current_exception(call);
  }
}

// The same for `body(runtime, submission)`, whose work goes to a stream.
template <class Body>
fundal_status submitted(const char* call, fundal_stream stream, Body body) noexcept {
  return guarded(call, [&](Runtime& running) {
    Submission::run(running.services, running.streams.find(stream),
                    [&](Submission& submission) { body(running, submission); });
  });
}

// The name that a binding gave its call, or our own.
inline const char* name_or(const char* call, const char* fallback) { return call != nullptr ? call : fallback; }

}  // namespace fundal
