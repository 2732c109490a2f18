// The emulated back end serves one call at a time.
#pragma once

#include <mutex>

namespace fundal {

struct CallLock {
  std::recursive_mutex mutex;

  // Begins a call that a GPU runtime could fail. Out of line, so that a linker can put another in its place.
  std::unique_lock<std::recursive_mutex> enter();
};

}  // namespace fundal
