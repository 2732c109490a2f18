#include "operations/late_failures.hpp"

#include "base/text.hpp"

namespace fundal {

int64_t* LateFailures::overflow_word(const Runner& runner) {
  const std::scoped_lock lock(mutex_);
  if (word_ == nullptr) {
    place_ = {Space::pinned, runner.queue()->device};
    auto* const word = static_cast<int64_t*>(backend_.allocate(place_, sizeof(int64_t)));
    if (word == nullptr) fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "no memory can be pinned for the sum's status");
    *word = 0;
    word_ = word;
  }
  runner.keep(held_by_graphs_);
  return reinterpret_cast<int64_t*>(runner.address(word_, place_));
}

void LateFailures::report() {
  if (word_ == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (word_ == nullptr || std::atomic_ref(*word_) == 0) return;
  const std::optional<Allocation> array = registry_.containing(pointer_to(std::atomic_ref(*word_).exchange(0)));
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "a sum of integers that was queued earlier does not fit in int64{}",
       array ? "; the source is in " + describe(*array) : "");
}

bool LateFailures::release() {
  const std::scoped_lock lock(mutex_);
  if (word_ == nullptr) return true;
  if (*word_ != 0 || held_by_graphs_.use_count() > 1) return false;
  backend_.release(place_, word_.exchange(nullptr));
  return true;
}

}  // namespace fundal
