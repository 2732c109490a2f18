// Puts a copy between memories that a GPU can reach into a queue, and returns at once.
#pragma once

#include "transfer/plan_cache.hpp"

namespace fundal {

class Launcher {
 public:
  explicit Launcher(Backend& backend) : backend_(backend) {}

  void copy(const StridedCopy& copy, Endpoints ends, Queue queue);

  // The copy as kernels on that device must address it.
  StridedCopy for_kernels(StridedCopy copy, Endpoints ends, int device);

  // The side on which scattered accesses cost most: the one across the bus, else the written one.
  static Side leading_side(Endpoints ends);

 private:
  void launch(const StridedCopy& copy, Endpoints ends, Queue queue);

  Backend& backend_;
  PlanCache plans_;
};

}  // namespace fundal
