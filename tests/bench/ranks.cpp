#include "ranks.hpp"

namespace bench {

using namespace support;

int space_that_mpi_takes() {
  int is_aware = 0;
  must(fundal_mpi_is_gpu_aware(&is_aware));
  return is_aware != 0 ? FUNDAL_SPACE_DEVICE : FUNDAL_SPACE_PINNED;
}

void settle(const Action& action) {
  constexpr int kRepeats = 8;
  for (int k = 0; k < kRepeats; ++k) action();
}

Seconds time_together(const Action& ours, const Action& baseline, int samples) {
  const auto together = [](const Action& action) {
    return [&action] {
      action();
      MPI_Barrier(MPI_COMM_WORLD);
    };
  };
  return time_calls(together(ours), together(baseline), samples);
}

Seconds time_in_a_row(const Stream& stream, const Action& ours, const Action& baseline) {
  constexpr int kCalls = 20;
  const auto in_a_row = [&](const Action& action) {
    settle(action);
    return [&] {
      for (int k = 0; k < kCalls; ++k) action();
      stream.sync();
    };
  };
  // Named, so that all ranks settle them in the same order.
  const Action all_ours = in_a_row(ours);
  const Action all_baseline = in_a_row(baseline);
  const Seconds seconds = time_together(all_ours, all_baseline, 5);
  return {seconds.ours / kCalls, seconds.baseline / kCalls};
}

}  // namespace bench
