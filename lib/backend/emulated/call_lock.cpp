#include "backend/emulated/call_lock.hpp"

namespace fundal {

std::unique_lock<std::recursive_mutex> CallLock::enter() { return std::unique_lock(mutex); }

}  // namespace fundal
