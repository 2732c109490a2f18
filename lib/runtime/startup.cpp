// Starting the library, and what it does when the process forks, faults or ends.
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "backend/plugins.hpp"
#include "runtime/runtime.hpp"

namespace fundal {
namespace {

std::mutex starting;
std::atomic<Runtime*> instance{nullptr};

// Set while a start is under way too, since a child forked then would find `starting` locked for ever.
std::atomic<bool> started{false};
std::atomic<bool> forked_after_start{false};

struct sigaction previous_fault_action;

void note_fork() { forked_after_start = started.load(); }

void list_leaks() {
  if (Runtime* const running = started_runtime()) best_effort([&] { running->checker->list_leaks(); });
}

// The faulting thread was in the program's code and holds none of our locks, and the process is about to end, so this
// may do more than a signal handler normally can.
void explain_fault(const void* address) {
  Runtime* const running = started_runtime();
  const std::optional<Place> place = running != nullptr ? running->pools.slab_place(address_of(address)) : std::nullopt;
  if (!place || place->space != Space::device) return;
  const std::optional<Allocation> allocation = running->registry.containing(address);
  const std::string what =
      allocation ? text("byte {} of {}", address_of(address) - address_of(allocation->address), describe(*allocation))
                 : running->allocator.explain(address);
  log(LogLevel::error,
      text("the host touched device memory: {}. Copy it to the host first, or run the loop on a GPU or "
           "with FUNDAL_BACKEND=host",
           what));
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (info->si_code == SEGV_ACCERR) best_effort([&] { explain_fault(info->si_addr); });
  if ((previous_fault_action.sa_flags & SA_SIGINFO) != 0) {
    previous_fault_action.sa_sigaction(signal, info, context);
    return;
  }
  sigaction(signal, &previous_fault_action, nullptr);
  static_cast<void>(raise(signal));
}

void watch_for_faults() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_fault_action);
}

Runtime& start() {
  static const int fork_handler = pthread_atfork(nullptr, nullptr, note_fork);
  static_cast<void>(fork_handler);

  started = true;
  const std::scoped_lock lock(starting);
  if (Runtime* const running = instance.load()) return *running;

  Cleanup failed([] { started = false; });
  Settings settings = read_settings();
  set_log_level(settings.log_level);
  auto* const running = new Runtime(std::move(settings), installed_plugins());
  failed.cancel();
  started = true;

  for (const std::string& warning : misspelt_settings(running->settings)) log(LogLevel::warn, warning);
  log(LogLevel::info, text("using the {} back end: {}", running->backend.traits().name, running->selection.reason));
  if (const Traits& traits = running->backend.traits(); traits.has_own_memory && !traits.is_real_gpu)
    watch_for_faults();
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
