// Solvers are built with traps for NaN and overflow, or with -ffast-math, which flushes subnormals. Our results must
// not depend on that.
#pragma once

#include <cfenv>

namespace fundal {

// The thread has the default floating-point environment for as long as this lives.
class DefaultFloats {
 public:
  DefaultFloats() {
    static_cast<void>(std::fegetenv(&programs_));
    static_cast<void>(std::fesetenv(FE_DFL_ENV));
  }
  DefaultFloats(const DefaultFloats&) = delete;
  DefaultFloats& operator=(const DefaultFloats&) = delete;
  ~DefaultFloats() { static_cast<void>(std::fesetenv(&programs_)); }

 private:
  std::fenv_t programs_{};
};

}  // namespace fundal
