// Naming the device array that the CPU has touched, before the process ends as it would have.
#pragma once

namespace fundal {

// Only the first call does anything. The handler that the program had is still called.
void watch_for_faults();

}  // namespace fundal
