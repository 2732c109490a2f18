// The cores that the process may use.
#pragma once

#include <sched.h>

namespace fundal {

// Those that the launcher gave it, or that it has narrowed itself to. The calling thread may be bound more tightly.
cpu_set_t process_cores();

}  // namespace fundal
