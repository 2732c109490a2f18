// Holds the process's other threads still, as a garbage collector does: each waits in a signal handler.
#pragma once

#include <csignal>
#include <cstddef>

namespace fundal {

inline int pause_signal() { return SIGRTMAX - 5; }

// One at a time. A paused thread keeps its locks, except those that it holds only inside the C and Fortran libraries.
// Threads that block the signal go on, and so do those that begin later.
class PausedThreads {
 public:
  PausedThreads();
  PausedThreads(const PausedThreads&) = delete;
  PausedThreads& operator=(const PausedThreads&) = delete;
  ~PausedThreads();

 private:
  bool has_paused(int thread, bool is_overdue);

  std::size_t seats_taken_ = 0;
};

}  // namespace fundal
