#include "system/workers.hpp"

#include <algorithm>

#include "base/cleanup.hpp"
#include "system/cores.hpp"
#include "system/threads.hpp"

namespace fundal {
namespace {

// Beyond this, memory and PCIe set the pace.
constexpr int kMostThreadsByDefault = 16;

int default_threads() {
  const cpu_set_t mask = process_cores();
  return std::min(CPU_COUNT(&mask), kMostThreadsByDefault);
}

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

Workers::Workers(std::optional<int> threads) : threads_(std::max(1, threads ? *threads : default_threads())) {}

void Workers::share(int64_t threads, const std::function<void()>& work) {
  const int64_t seats = std::min<int64_t>(threads, threads_) - 1;
  if (seats <= 0) {
    work();
    return;
  }

  Job job{&work, seats};
  std::unique_lock lock(mutex_);
  hire(static_cast<std::size_t>(seats), lock);
  jobs_.push_back(&job);
  lock.unlock();
  job_posted_.notify_one();

  std::exception_ptr failure = failure_of(work);

  lock.lock();
  std::erase(jobs_, &job);
  job_left_.wait(lock, [&] { return job.running == 0; });
  if (!failure) failure = job.failure;
  if (failure) std::rethrow_exception(failure);
}

void Workers::stop() {
  std::vector<std::thread> leaving;
  {
    const std::scoped_lock lock(mutex_);
    ++generation_;
    leaving.swap(staff_);
  }
  job_posted_.notify_all();
  for (std::thread& thread : leaving) thread.join();
}

void Workers::hire(std::size_t count, std::unique_lock<std::mutex>& lock) {
  if (staff_.size() >= count) return;
  lock.unlock();
  const cpu_set_t cores = process_cores();
  lock.lock();

  // At the system's thread limit, the copy makes do with fewer.
  best_effort([&] {
    staff_.reserve(count);
    while (staff_.size() < count) staff_.push_back(start_thread(cores, [this, born = generation_] { serve(born); }));
  });
}

void Workers::serve(unsigned generation) {
  std::unique_lock lock(mutex_);
  while (true) {
    job_posted_.wait(lock, [&] { return generation != generation_ || !jobs_.empty(); });
    if (generation != generation_) return;

    Job& job = *jobs_.front();
    ++job.running;
    if (--job.open_seats == 0) jobs_.pop_front();
    const bool seats_left = !jobs_.empty();
    lock.unlock();
    // Waking a thread takes microseconds, so each worker wakes two more and the caller gets on with the copy.
    if (seats_left) {
      job_posted_.notify_one();
      job_posted_.notify_one();
    }
    const std::exception_ptr failure = failure_of(*job.work);
    lock.lock();
    if (failure) job.failure = failure;
    if (--job.running == 0) job_left_.notify_all();
  }
}

}  // namespace fundal
