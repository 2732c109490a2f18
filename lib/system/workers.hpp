// Threads that help with large copies. They start on first need and keep to the process's cores.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/numbers.hpp"

namespace fundal {

// Hands out the numbers below a count, each once, to any thread that asks.
class Tickets {
 public:
  explicit Tickets(int64_t count) : count_(count) {}

  std::optional<int64_t> take() {
    const int64_t ticket = next_.fetch_add(1, std::memory_order_relaxed);
    return ticket < count_ ? std::optional(ticket) : std::nullopt;
  }

 private:
  int64_t count_;
  std::atomic<int64_t> next_{0};
};

class Workers {
 public:
  // `threads` counts the caller; without it, the number of cores decides.
  explicit Workers(std::optional<int> threads);
  ~Workers() { stop(); }

  [[nodiscard]] int threads() const { return threads_; }

  // Runs `work` on the caller and on up to `threads` - 1 idle workers, and rethrows a failure of any.
  // Workers may come late or never, so `work` must take its share from Tickets until none is left.
  void share(int64_t threads, const std::function<void()>& work);

  // Ends the threads; the next share() starts new ones.
  void stop();

 private:
  struct Job {
    const std::function<void()>* work;
    int64_t open_seats;
    int running = 0;
    std::exception_ptr failure = nullptr;
  };

  void hire(std::size_t count, std::unique_lock<std::mutex>& lock);
  void serve(unsigned generation);

  int threads_;
  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable job_left_;
  std::deque<Job*> jobs_;
  std::vector<std::thread> staff_;
  unsigned generation_ = 0;
};

}  // namespace fundal
