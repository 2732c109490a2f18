#include "runtime/faults.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "runtime/runtime.hpp"

namespace fundal {
namespace {

struct sigaction earlier_action;

// The libraries on the call stack tell who made the access.
std::string likely_remedy(const Traits& backend) {
  std::array<void*, 24> frames{};
  const int count = backtrace(frames.data(), frames.size());
  const char* remedy = nullptr;
  for (void* frame : std::span(frames).first(static_cast<std::size_t>(count))) {
    Dl_info home{};
    if (dladdr(frame, &home) == 0) continue;
    const std::string_view file = home.dli_fname;
    const auto is_in = [&](std::string_view name) { return file.find(name) != std::string_view::npos; };
    if (is_in("/libmpi") || is_in("/libopen-pal")) {
      return "It was given to an MPI that is not GPU-aware: use dev_exchange or dev_halo, or send a pinned copy";
    }
    if (is_in("/libgfortran")) {
      remedy = "It is in an input or output list, an intrinsic or a temporary: use dev_copy to get a host array first";
    }
  }
  if (remedy != nullptr) return remedy;
  return text(
      "Look for a loop that is not offloaded, an array assignment, or a section passed to a contiguous or "
      "explicit-shape dummy. Use dev_copy (in C, fundal_copy) to get a host array. {}",
      backend.is_real_gpu ? "A program whose loops all run on the CPU should link fundal-cpu"
                          : "Offloaded loops need fundal-openmp or fundal-openacc with gfortran. With other "
                            "compilers, put dev_loops_begin and dev_loops_end (in C, fundal_loops_begin and "
                            "fundal_loops_end) around them");
}

// A thread that touches a slab is in the program's code, and the process is about to end, so this may do
// more than a signal handler normally can.
void explain_fault(const void* address) {
  Runtime* const running = started_runtime();
  if (running == nullptr) return;
  const std::optional<Place> place = running->pools.slab_place(address_of(address));
  if (!place && running->emulated_loops.is_closed_to_host(address)) {
    log(LogLevel::error, text("the host touched device memory: the device copy at {} of an array that a directive has "
                              "mapped. {}",
                              address_text(address), likely_remedy(running->backend.traits())));
  }
  if (!place || place->space != Space::device) return;

  // The threads of a loop fault together. One speaks, and the others may not end the process before it has.
  static std::mutex speaking;
  static int64_t last_named = -1;
  const std::scoped_lock lock(speaking);
  const std::optional<Allocation> allocation = running->registry.containing(address);
  const int64_t serial = allocation ? allocation->serial : 0;
  if (std::exchange(last_named, serial) == serial) return;
  const std::string what =
      allocation ? text("byte {} of {}", address_of(address) - address_of(allocation->address), describe(*allocation))
                 : running->allocator.explain(address);
  log(LogLevel::error, text("the host touched device memory: {}. {}", what, likely_remedy(running->backend.traits())));
}

void pass_on(int signal, siginfo_t* info, void* context, bool was_sent) {
  const struct sigaction earlier = earlier_action;
  if (earlier.sa_handler == SIG_IGN && was_sent) return;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    // On return the access faults again, and ends the process with its own address in the core dump.
    sigaction(signal, &earlier, nullptr);
    if (was_sent) static_cast<void>(raise(signal));
    return;
  }
  if ((static_cast<unsigned>(earlier.sa_flags) & SA_RESETHAND) != 0) static_cast<void>(std::signal(signal, SIG_DFL));
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const bool was_sent = info->si_code <= 0;
  const int saved_errno = errno;
  if (!was_sent) best_effort([&] { explain_fault(info->si_addr); });
  errno = saved_errno;
  pass_on(signal, info, context, was_sent);
}

void install_handler() {
  sigaction(SIGSEGV, nullptr, &earlier_action);
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_mask = earlier_action.sa_mask;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | (earlier_action.sa_flags & (SA_NODEFER | SA_RESTART));
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace

void watch_for_faults() {
  static std::once_flag installed;
  std::call_once(installed, install_handler);
}

}  // namespace fundal
