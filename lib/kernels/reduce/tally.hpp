// Where the blocks of one launch add up a single result. Every device has a fixed set of these in the kernels' own
// memory, and the last block to arrive leaves its tally as it was found. So no launch is spent on clearing it.
#pragma once

#include "kernels/reduce/words.hpp"

namespace fundal {

struct ResultTally {
  int64_t sum[kMostWords] = {};
  int64_t key = INT64_MIN;
  std::uint32_t arrivals = 0;
};

constexpr int kTallies = 128;

}  // namespace fundal
