#include "kernels/move_plan.hpp"

namespace fundal {

void MovePlan::add_copies(const MoveJob& model, int words, Side leading, std::vector<CopyOffsets> offsets) {
  const auto offset = [&](const CopyOffsets& copy) { return leading == Side::dst ? copy.dst : copy.src; };
  std::ranges::sort(offsets, {}, offset);
  std::size_t close_neighbours = 0;
  for (std::size_t k = 1; k < offsets.size(); ++k) {
    if (offset(offsets[k]) - offset(offsets[k - 1]) < kGpuSectorBytes) ++close_neighbours;
  }
  MoveJob job = model;
  job.is_interleaved = 2 * close_neighbours > offsets.size();

  // Whole warps keep a large copy's accesses aligned, on any GPU.
  constexpr int kWidestWarp = 64;
  const int64_t threads = ceil_div(words, kRunWordsPerThread);
  add_jobs(job, std::ssize(copies), std::ssize(offsets),
           threads >= 16 * kWidestWarp ? round_up(threads, kWidestWarp) : threads);
  copies.insert(copies.end(), offsets.begin(), offsets.end());
}

void MovePlan::add_worked_moves(const MoveJob& model, const std::vector<WorkedMove>& moves) {
  add_jobs(model, std::ssize(worked_moves), std::ssize(moves),
           ceil_div(model.working.words, model.working.by_rows ? kWorkedWordsInRows : kWorkedWordsAtOnce));
  worked_moves.insert(worked_moves.end(), moves.begin(), moves.end());
}

void MovePlan::add_follower(const MoveJob& model, const WorkedMove& move, WorkedMove& leader) {
  leader.follower = narrow<int>(worked_moves.size());
  leader.follower_job = narrow<int>(follower_jobs.size());
  worked_moves.push_back(move);
  follower_jobs.push_back(model);
}

void MovePlan::add_jobs(MoveJob job, int64_t first_move, int64_t moves, int64_t threads_per_move) {
  constexpr int64_t kMostThreadsPerJob = int64_t{1} << 30;
  job.threads_per_move = Divisor(threads_per_move);
  for (int64_t done = 0; done < moves; done += job.moves.value()) {
    job.first_block = blocks;
    job.first_move = first_move + done;
    job.moves = Divisor(std::min(moves - done, kMostThreadsPerJob / threads_per_move));
    jobs.push_back(job);
    blocks = narrow<int>(blocks + ceil_div(job.moves.value() * threads_per_move, kBlockThreads));
  }
}

}  // namespace fundal
