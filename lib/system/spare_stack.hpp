// A stack for a thread to stand on while something else writes to its own.
#pragma once

#include "base/numbers.hpp"

namespace fundal {

class SpareStack {
 public:
  explicit SpareStack(int64_t bytes);
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack();

  // For one thread at a time, which may be in a signal handler. `argument` must not point to that thread's own stack.
  void run(void (*function)(void*) noexcept, void* argument) const;

 private:
  Span memory_;
};

}  // namespace fundal
