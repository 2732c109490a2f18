// Work on a queue that is over when its call returns.
#pragma once

#include "backend/backend.hpp"
#include "base/cleanup.hpp"

namespace fundal {

template <class Enqueue>
void run_and_wait(Backend& backend, Queue queue, Enqueue enqueue) {
  // What was queued before a failure must not touch the caller's memory after we have returned.
  Cleanup drain([&] { backend.sync_stream(queue); });
  enqueue(queue);
  backend.sync_stream(queue);
  drain.cancel();
}

}  // namespace fundal
