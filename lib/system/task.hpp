// Host work in the background, whose status is collected later.
#pragma once

#include <functional>
#include <future>

namespace fundal {

// The tasks of a process run one at a time, in the order of their making, on a thread that lasts while there are any.
class Task {
 public:
  // One that is done.
  Task() = default;

  explicit Task(std::function<void()> work);

  // Rethrows the work's failure, each time. What the work had captured is gone by then.
  void wait() const;

 private:
  std::shared_future<void> outcome_;
};

}  // namespace fundal
