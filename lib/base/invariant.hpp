// What the code relies on, checked in builds with FUNDAL_INVARIANTS.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "base/error.hpp"

namespace fundal {

#ifdef FUNDAL_INVARIANTS
constexpr bool kChecksInvariants = true;
#else
constexpr bool kChecksInvariants = false;
#endif

[[noreturn]] inline void broken_invariant(const char* condition, const char* file, int line) {
  static_cast<void>(std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition));
  std::abort();
}

#define FUNDAL_ASSERT(condition) \
  (!::fundal::kChecksInvariants || (condition) ? void() : ::fundal::broken_invariant(#condition, __FILE__, __LINE__))

// For the small fields of a plan. Checked in every build, since a number that wrapped would corrupt the user's data.
template <class Narrow, class Wide>
Narrow narrow(Wide number) {
  if (std::in_range<Narrow>(number)) return static_cast<Narrow>(number);
  throw Error(FUNDAL_ERR_BACKEND, "a fault in libfundal: " + std::to_string(number) + " does not fit a kernel's plan");
}

}  // namespace fundal
