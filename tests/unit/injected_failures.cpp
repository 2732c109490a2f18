#include "unit/injected_failures.hpp"

#include <atomic>
#include <thread>

#include "backend/emulated/call_lock.hpp"
#include "backend/emulated/hidden_memory.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

std::atomic<int64_t> calls_until_failure{0};
std::atomic<bool> only_other_threads_fail{false};
std::atomic<std::thread::id> ordering_thread;
std::atomic<bool> allocations_refused{false};

}  // namespace

// tests/CMakeLists.txt has the linker's names of CallLock::enter and HiddenMemory::allocate.
std::unique_lock<std::recursive_mutex> real_enter(CallLock* self) asm("__real_" ENTER);
std::unique_lock<std::recursive_mutex> failing_enter(CallLock* self) asm("__wrap_" ENTER);
void* real_allocate(HiddenMemory* self, Place place, int64_t bytes) asm("__real_" ALLOCATE);
void* failing_allocate(HiddenMemory* self, Place place, int64_t bytes) asm("__wrap_" ALLOCATE);

std::unique_lock<std::recursive_mutex> failing_enter(CallLock* self) {
  auto lock = real_enter(self);
  const bool counts = !only_other_threads_fail || std::this_thread::get_id() != ordering_thread;
  if (counts && calls_until_failure > 0 && calls_until_failure.fetch_sub(1) == 1) {
    fail(FUNDAL_ERR_BACKEND, "emulated: injected failure");
  }
  return lock;
}

void* failing_allocate(HiddenMemory* self, Place place, int64_t bytes) {
  return allocations_refused ? nullptr : real_allocate(self, place, bytes);
}

int64_t fail_emulated_call(int64_t nth, bool on_other_threads) {
  ordering_thread = std::this_thread::get_id();
  only_other_threads_fail = on_other_threads;
  return calls_until_failure.exchange(nth);
}

void refuse_emulated_allocations(bool refuse) { allocations_refused = refuse; }

}  // namespace fundal
