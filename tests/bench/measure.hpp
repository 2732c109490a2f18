// Timing and checking.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "support/resources.hpp"

namespace bench {

using Action = std::function<void()>;

struct Seconds {
  double ours;
  double baseline;
};

double median(std::vector<double> values);

double wall_seconds(const Action& action);

// Median seconds of one call of each, after a warm-up. The two take turns, so that drift affects both alike.
Seconds time_calls(const Action& ours, const Action& baseline, int samples = 9, int calls_per_sample = 1);

// The same for work that the calls put on a stream back to back, timed by events.
Seconds time_launches(const support::Stream& stream, const Action& ours, const Action& baseline);

// The same with the calls captured in a graph, so that the CPU's rate of launches plays no part.
Seconds time_in_graphs(const support::Stream& stream, const Action& ours, const Action& baseline);

// As many as the library uses for a copy.
int thread_count();

// Cuts the numbers below `count` into a range for each thread.
void in_parallel(int64_t count, const std::function<void(int64_t first, int64_t end)>& work);

void require(bool is_right, const std::string& what);

// Throws unless `result`, in any memory, holds the elements of the host view `expected` without gaps.
void verify(const std::string& what, const void* result, const fundal_view& expected);

// Overwrites a result, so that a copy that does nothing cannot pass.
void scramble(void* result, int64_t bytes);

std::string size_name(int64_t bytes);

}  // namespace bench
