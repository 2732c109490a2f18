// Puts a copy or fill of memory that a GPU can reach into a queue, and returns at once.
#pragma once

#include "memory/pools.hpp"
#include "transfer/plan_cache.hpp"

namespace fundal {

class Launcher {
 public:
  Launcher(Backend& backend, Pools& pools) : backend_(backend), pools_(pools) {}

  void copy(const StridedCopy& copy, Endpoints ends, Queue queue);
  void fill(const StridedCopy& target, Endpoint end, std::span<const std::byte> element, Queue queue);

  // The copy as kernels on that device must address it.
  StridedCopy for_kernels(StridedCopy copy, Endpoints ends, int device);

  // The side on which scattered accesses cost most: the one across the bus, else the written one.
  static Side leading_side(Endpoints ends);

 private:
  bool copy_through_scratch(const StridedCopy& copy, Endpoints ends, Queue queue);
  void launch(const StridedCopy& copy, Endpoints ends, Queue queue);

  Backend& backend_;
  Pools& pools_;
  PlanCache plans_;
};

}  // namespace fundal
