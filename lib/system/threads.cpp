#include "system/threads.hpp"

#include <pthread.h>

#include <csignal>

#include "base/cleanup.hpp"
#include "system/paused_threads.hpp"

namespace fundal {

std::thread start_thread(const cpu_set_t& cores, std::function<void()> work) {
  // New threads inherit the mask.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, pause_signal());
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  const Cleanup restore([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });

  std::thread thread(std::move(work));
  // Not by the thread itself, which would first have to get a turn on the core that its maker is bound to.
  pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
  return thread;
}

}  // namespace fundal
