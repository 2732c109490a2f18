// Starting a thread of the library's own.
#pragma once

#include <sched.h>

#include <functional>
#include <thread>

namespace fundal {

// It keeps to the cores, and takes no signals but its own faults: the program's handlers expect the program's threads.
std::thread start_thread(const cpu_set_t& cores, std::function<void()> work);

}  // namespace fundal
