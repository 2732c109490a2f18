// Undoing work on the way out of a scope.
#pragma once

#include <utility>

namespace fundal {

// Runs a step that must not throw because another failure is on its way to the user, or there is nobody to tell.
template <class Action>
void best_effort(Action&& action) noexcept {
  try {
    std::forward<Action>(action)();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

template <class Action>
class Cleanup {
 public:
  explicit Cleanup(Action action) : action_(std::move(action)) {}
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup() {
    if (armed_) best_effort(action_);
  }

  void cancel() { armed_ = false; }

 private:
  Action action_;
  bool armed_ = true;
};

}  // namespace fundal
