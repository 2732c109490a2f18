// The program's own host memory, page-locked in place. GPU runtimes refuse to pin twice, so we keep the count.
#pragma once

#include <map>
#include <mutex>

#include "memory/pools.hpp"
#include "memory/registry.hpp"

namespace fundal {

class Pins {
 public:
  Pins(Backend& backend, Waits& waits, Pools& pools, Registry& registry)
      : backend_(backend), waits_(waits), pools_(pools), registry_(registry) {}

  void pin(int device, void* host, int64_t bytes);
  void unpin(void* host);

 private:
  Backend& backend_;
  Waits& waits_;
  Pools& pools_;
  Registry& registry_;
  std::mutex mutex_;
  std::map<void*, int64_t> counts_;
};

}  // namespace fundal
