// What every operation is built on.
#pragma once

#include <functional>

#include "operations/graphs.hpp"
#include "operations/late_failures.hpp"

namespace fundal {

struct Services {
  Backend& backend;
  Pools& pools;
  Registry& registry;
  Executor& executor;
  Locator& locator;
  Graphs& graphs;
  LateFailures& late_failures;
  Trace* trace;  // null unless it is switched on

  // For host memory: the device copy that its name stands for, if it is a twin or directives have mapped it.
  std::function<std::optional<View>(const View& host)> device_copy_of;
};

}  // namespace fundal
