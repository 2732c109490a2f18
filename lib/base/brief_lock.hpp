// A mutex for sections of a few dozen instructions. Locking std::mutex would be a third of the cost of an allocation.
#pragma once

#include <atomic>
#include <thread>

namespace fundal {

class BriefLock {
 public:
  void lock() {
    while (is_held_.exchange(true, std::memory_order_acquire)) {
      // Ranks often have more threads than cores, so the holder may be waiting for this one.
      while (is_held_.load(std::memory_order_relaxed)) std::this_thread::yield();
    }
  }

  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

}  // namespace fundal
