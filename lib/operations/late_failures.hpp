// Failures that a kernel meets after its call has returned. The next call that waits reports them.
#pragma once

#include <atomic>
#include <mutex>

#include "memory/registry.hpp"
#include "transfer/runner.hpp"

namespace fundal {

class LateFailures {
 public:
  LateFailures(Backend& backend, Registry& registry) : backend_(backend), registry_(registry) {}

  // Where queued kernels write the address of an array whose sum does not fit.
  int64_t* overflow_word(const Runner& runner);

  // Throws what has been met since the last report. Call it after a wait.
  void report();

  // Once all work is over. False if the memory stays, for a graph or for a report.
  bool release();

 private:
  Backend& backend_;
  Registry& registry_;
  std::mutex mutex_;
  std::atomic<int64_t*> word_{nullptr};  // not from a pool, where it would keep a slab for good
  Place place_;
  std::shared_ptr<void> held_by_graphs_ = std::make_shared<bool>();
};

}  // namespace fundal
