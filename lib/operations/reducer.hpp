// Sums, extremes and searches. See fundal_reduce and its neighbours.
#pragma once

#include "fundal_bindings.h"
#include "operations/copier.hpp"

namespace fundal {

enum class Goal;
struct Finding;

class Reducer {
 public:
  Reducer(Backend& backend, Locator& locator, Executor& executor, Pools& pools)
      : backend_(backend), locator_(locator), executor_(executor), pools_(pools) {}

  fundal_partial reduce(int reduction, const View& array, fundal_type type, OptionalStream stream);
  fundal_partial dot(View a, View b, fundal_type type, OptionalStream stream);
  void find(int64_t* position, int what, const View& array, fundal_type type, OptionalStream stream);

  static void finish(void* result, int reduction, const fundal_partial& partial, fundal_type type);

 private:
  ElementType checked(const View& array, fundal_type type, bool must_be_real);
  Endpoint where(const View& array) { return locator_.locate_side(span_of(array), "array", false).endpoint; }

  Finding search(const View& array, ElementType type, Goal goal, bool wants_position, OptionalStream stream);
  fundal_partial add_up(const StridedCopy& sides, Endpoints ends, ElementType type, bool multiplies,
                        OptionalStream stream);

  // Launches `kernel_for(runner, box, plan, results)` over the array, and hands the blocks' results to `collect`.
  template <class Result, class KernelFor, class Collect>
  void run(const StridedCopy& sides, Endpoints ends, ElementType type, int slices, OptionalStream stream,
           KernelFor kernel_for, Collect collect);

  Backend& backend_;
  Locator& locator_;
  Executor& executor_;
  Pools& pools_;
};

}  // namespace fundal
