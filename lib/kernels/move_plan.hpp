// Sorting moves into the tables of the move kernel.
#pragma once

#include <vector>

#include "kernels/move_kernel.hpp"

namespace fundal {

struct MovePlan {
  std::vector<MoveJob> follower_jobs;
  std::vector<MoveJob> jobs;
  std::vector<CopyOffsets> copies;
  std::vector<WorkedMove> worked_moves;
  int blocks = 0;

  // `model` has the form, the walk and the bases. Each copy has that many words, and `leading` is as for the run
  // kernel.
  void add_copies(const MoveJob& model, int words, Side leading, std::vector<CopyOffsets> offsets);

  // Here the model also has its working.
  void add_worked_moves(const MoveJob& model, const std::vector<WorkedMove>& moves);

  // Makes a move the follower of another that has yet to be added.
  void add_follower(const MoveJob& model, const WorkedMove& move, WorkedMove& leader);

 private:
  void add_jobs(MoveJob job, int64_t first_move, int64_t moves, int64_t threads_per_move);
};

}  // namespace fundal
