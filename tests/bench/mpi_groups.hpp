// The groups of fundal-bench-mpi.
#pragma once

#include "ranks.hpp"
#include "report.hpp"
#include "vendor_calls.hpp"

namespace bench {

struct Job {
  Ranks ranks;
  VendorCalls* vendor = nullptr;  // null without a GPU
  Report report = {};
};

void halos(Job& job);
void pencils(Job& job);
void migrations(Job& job);
void setting_up(Job& job);
void steps(Job& job);
void returning_early(Job& job);
void profiles(Job& job);
void walls(Job& job);
void accumulating(Job& job);
void small_sides(Job& job);

}  // namespace bench
