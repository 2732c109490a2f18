#include "system/task.hpp"

#include <deque>
#include <mutex>
#include <utility>

#include "system/cores.hpp"
#include "system/threads.hpp"

namespace fundal {
namespace {

struct Backlog {
  std::mutex mutex;
  std::deque<std::packaged_task<void()>> waiting;
  bool has_thread = false;
};

// Never destroyed, since tasks go on while the program ends.
Backlog& backlog() {
  static auto* const instance = new Backlog;
  return *instance;
}

void work_off() {
  Backlog& tasks = backlog();
  std::unique_lock lock(tasks.mutex);
  while (!tasks.waiting.empty()) {
    std::packaged_task<void()> next = std::move(tasks.waiting.front());
    tasks.waiting.pop_front();
    lock.unlock();
    next();
    lock.lock();
  }
  tasks.has_thread = false;
}

}  // namespace

Task::Task(std::function<void()> work) {
  std::packaged_task<void()> task([work = std::move(work)]() mutable { std::exchange(work, nullptr)(); });
  outcome_ = task.get_future();
  Backlog& tasks = backlog();
  const std::scoped_lock lock(tasks.mutex);
  if (!tasks.has_thread) start_thread(process_cores(), work_off).detach();
  tasks.has_thread = true;
  tasks.waiting.push_back(std::move(task));
}

void Task::wait() const {
  if (outcome_.valid()) outcome_.get();
}

}  // namespace fundal
