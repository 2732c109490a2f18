#include "system/spare_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <new>

namespace fundal {
namespace {

// Lies at the top of the spare stack.
struct Call {
  void (*function)(void*) noexcept;
  void* argument;
  ucontext_t caller;
  ucontext_t callee;
};

// makecontext passes only ints.
void enter(unsigned high, unsigned low) {
  const Call& call = *reinterpret_cast<Call*>(pointer_to((int64_t{high} << 32) | low));
  call.function(call.argument);
}

}  // namespace

SpareStack::SpareStack(int64_t bytes) {
  void* const memory = mmap(nullptr, static_cast<std::size_t>(bytes), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  mprotect(memory, static_cast<std::size_t>(getpagesize()), PROT_NONE);  // so that an overflow faults
  memory_ = Span::at(memory, bytes);
}

SpareStack::~SpareStack() { munmap(pointer_to(memory_.begin), static_cast<std::size_t>(memory_.size())); }

void SpareStack::run(void (*function)(void*) noexcept, void* argument) const {
  const int64_t top = memory_.end - round_up(int64_t{sizeof(Call)}, kCpuLineBytes);
  Call* const call = new (pointer_to(top)) Call{function, argument, {}, {}};
  getcontext(&call->callee);
  call->callee.uc_stack = {pointer_to(memory_.begin), 0, static_cast<std::size_t>(top - memory_.begin)};
  call->callee.uc_link = &call->caller;
  makecontext(&call->callee, reinterpret_cast<void (*)()>(enter), 2, static_cast<unsigned>(top >> 32),
              static_cast<unsigned>(top));
  swapcontext(&call->caller, &call->callee);
}

}  // namespace fundal
