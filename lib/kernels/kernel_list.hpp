// Every kernel. The back ends know kernels only through this list.
//
// A kernel is a struct that holds its plan and its addresses, and is passed to the GPU by value. It has:
//
//   kForms, form()       how many versions are compiled, such as one for each word size, and which this launch needs
//   blocks()             the number of blocks, which may run in any order or at once
//   shared_bytes()       the shared memory of each block, at most kMostSharedBytes
//   kStartsEarly         optional: the body calls await_earlier_work itself, and may start before that work has ended
//   kBlocksAtOnce        optional: how many blocks must fit on a multiprocessor, which limits their registers
//   run<kForm>(block, number)   the body, for one block
//
// The body is an ordinary function, so the CPU runs the very code that a GPU does. Its `block` offers:
//
//   each_thread(step)    calls step(thread) for each of kBlockThreads threads, which keep nothing from step to step
//   each_thread(step, busy)   the same, where threads from `busy` on would do nothing; the CPU skips them
//   await_earlier_work()   for a kernel that starts early, before it touches memory outside the block
//   barrier()            between steps that read each other's writes
//   shared()             the block's shared memory, aligned to a line, with undefined contents
//   add_atomically(word, value)   for 32 bits of shared memory; returns what was there
//   add_in_memory(address, value), swap_if_equal(address, expected, value)   atomic for 32 or 64 unsigned bits outside
//                        the block; they return what was there
//   wait_for_value(address, value)   until blocks that have already begun bring those 32 bits to the value
//   raise_in_memory(address, value)   an atomic maximum of 64 signed bits outside the block
//   arrives_last(arrivals, blocks)   for one thread of each block, after a barrier. True in the last, whose block then
//                        sees what the others wrote. The count is 0 before and after
//   tally(number)        see reduce/tally.hpp
//   reach(address)       the address to use for memory outside the block
//   prefetch(address)    a hint to bring that sector into the cache
//   fetch_chunk(to, from), wait_for_chunks()   copies into shared memory, in the background if the GPU can
#pragma once

#include <variant>

#include "kernels/fill_kernel.hpp"
#include "kernels/lists/list_kernels.hpp"
#include "kernels/move_kernel.hpp"
#include "kernels/reduce/reducing_kernels.hpp"
#include "kernels/row_fill_kernel.hpp"
#include "kernels/run_kernel.hpp"
#include "kernels/transpose/tile_kernel.hpp"

namespace fundal {

using MovingKernels = std::variant<RunKernel, TileKernel, FillKernel, RowFillKernel, MoveKernel>;

template <class... Moving, class... Listing, class... Reducing>
std::variant<Moving..., Listing..., Reducing...> joined(std::variant<Moving...>*, std::variant<Listing...>*,
                                                        std::variant<Reducing...>*);

using KernelList =
    decltype(joined(std::declval<MovingKernels*>(), std::declval<ListKernels*>(), std::declval<ReducingKernels*>()));

// A struct, so that the back ends' interface can name it without including every body.
struct Kernel {
  KernelList chosen;
};

// Calls `action` with std::integral_constant<int, form> for each form of a kernel.
template <class SomeKernel, class Action>
void for_each_form(Action action) {
  [&]<int... kForm>(std::integer_sequence<int, kForm...>) {
    (action(std::integral_constant<int, kForm>{}), ...);
  }(std::make_integer_sequence<int, SomeKernel::kForms>{});
}

// Calls `action(kernel, form)` with the kernel's own type, and its form as a constant.
template <class Action>
void with_form(const Kernel& kernel, Action action) {
  const auto choose_form = [&]<class SomeKernel>(const SomeKernel& chosen) {
    const int wanted = chosen.form();
    for_each_form<SomeKernel>([&](auto form) {
      if (form == wanted) action(chosen, form);
    });
  };
  std::visit(choose_form, kernel.chosen);
}

}  // namespace fundal
