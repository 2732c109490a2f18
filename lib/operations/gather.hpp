// Gathers and scatters. The work is done where the indexed array lives; the other, the listed one, goes there if need
// be.
#pragma once

#include "operations/copier.hpp"

namespace fundal {

class Index;

class Gatherer {
 public:
  Gatherer(Locator& locator, Executor& executor, Pools& pools, Graphs& graphs)
      : locator_(locator), executor_(executor), pools_(pools), graphs_(graphs) {}

  void gather(const View& dst, const View& src, Index& index, int axis, OptionalStream stream);
  void scatter(const View& dst, const View& src, Index& index, int axis, int op, fundal_type type,
               OptionalStream stream);

 private:
  struct Job;

  void check_and_run(Job job);
  void run_through_temporary(Job job);
  void run(const Job& job);

  Locator& locator_;
  Executor& executor_;
  Pools& pools_;
  Graphs& graphs_;
};

}  // namespace fundal
