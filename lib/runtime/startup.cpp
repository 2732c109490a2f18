// Starting the library, and what it does when the process forks or ends.
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "backend/plugins.hpp"
#include "fundal_bindings.h"
#include "runtime/runtime.hpp"

namespace fundal {
namespace {

std::mutex starting;
std::atomic<Runtime*> instance{nullptr};

// Set while a start is under way too, since a child forked then would find `starting` locked for ever.
std::atomic<bool> started{false};
std::atomic<bool> forked_after_start{false};

void note_fork() { forked_after_start = started.load(); }

void list_leaks() {
  if (Runtime* const running = started_runtime()) best_effort([&] { running->checker->list_leaks(); });
}

Runtime& start() {
  static const int fork_handler = pthread_atfork(nullptr, nullptr, note_fork);
  static_cast<void>(fork_handler);

  started = true;
  const std::scoped_lock lock(starting);
  if (Runtime* const running = instance.load()) return *running;

  Cleanup failed([] { started = false; });
  Settings settings = read_settings(declared_loops == FUNDAL_LOOPS_ON_CPU);
  set_log_level(settings.log_level);
  auto* const running = new Runtime(std::move(settings), installed_plugins());
  failed.cancel();
  started = true;

  for (const std::string& warning : misspelt_settings(running->settings)) log(LogLevel::warn, warning);
  log(LogLevel::info, text("using the {} back end: {}", running->backend.traits().name, running->selection.reason));
  if (running->checker) static_cast<void>(std::atexit(list_leaks));
  instance.store(running, std::memory_order_release);
  return *running;
}

}  // namespace

Runtime& runtime() {
  if (Runtime* const running = started_runtime()) return *running;
  if (forked_after_start) {
    fail(FUNDAL_ERR_BACKEND,
         "this process was forked after the library had started, and can use neither the GPU nor the library's "
         "threads and locks; fork before the first call, or exec");
  }
  return start();
}

Runtime* started_runtime() {
  return forked_after_start.load(std::memory_order_relaxed) ? nullptr : instance.load(std::memory_order_acquire);
}

}  // namespace fundal
