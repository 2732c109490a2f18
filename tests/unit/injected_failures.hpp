// Failures of the emulated back end. The linker puts them into the unit tests; the library knows nothing of them.
#pragma once

#include <cstdint>

namespace fundal {

// Makes the nth call from now fail, once. 0 withdraws the order. Returns how many calls the previous order had still to
// go, which is 0 if it has been carried out.
// With `on_other_threads`, the calls of the thread that gives the order are not counted.
int64_t fail_emulated_call(int64_t nth, bool on_other_threads = false);

// While set, every allocation finds memory exhausted.
void refuse_emulated_allocations(bool refuse);

}  // namespace fundal
