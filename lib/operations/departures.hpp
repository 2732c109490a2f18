// Sorts items by the rank that each goes to, where the list of ranks lives. Only the counts come back.
#pragma once

#include "operations/index.hpp"

namespace fundal {

// The items that leave for one rank, in their old order.
struct Party {
  int rank;
  int64_t items;
  std::shared_ptr<Index> index;  // null if they lie side by side,
  int64_t first;                 // from this one on
};

struct Departures {
  int64_t items = 0;  // with those that are dropped
  std::shared_ptr<Index> staying;
  std::vector<Party> leaving;  // by rising rank; none is empty
};

// `to` has a rank for each item, or a negative number to drop it. Refuses a rank that does not exist.
Departures plan_departures(Submission& call, const View& to, int own_rank, int ranks);

}  // namespace fundal
