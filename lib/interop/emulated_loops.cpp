#include "interop/emulated_loops.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace fundal {

void EmulatedLoops::open() {
  const std::scoped_lock lock(mutex_);
  if (openings_ == 0) backend_.open_to_host(true);
  ++openings_;
}

void EmulatedLoops::close() {
  const std::scoped_lock lock(mutex_);
  if (--openings_ == 0) backend_.open_to_host(false);
}

void EmulatedLoops::begin() {
  if (!backend_.traits().is_emulation()) return;
  const std::scoped_lock lock(mutex_);
  open();
  if (begun_++ == 0) swap_twins();
}

void EmulatedLoops::end() {
  if (!backend_.traits().is_emulation()) return;
  const std::scoped_lock lock(mutex_);
  if (begun_ == 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "no loops have been begun");
  if (--begun_ == 0) swap_twins();
  close();
}

void EmulatedLoops::require_twins_in_place() const {
  if (are_twins_swapped()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "a twin cannot be used here before dev_loops_end");
}

void EmulatedLoops::swap_twins() {
  for (const Twin& twin : table_.twins()) {
    std::swap_ranges(pointer_to(twin.host.begin), pointer_to(twin.host.end), twin.device_address);
  }
}

}  // namespace fundal
