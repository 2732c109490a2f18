// Running totals, which selecting and sorting are built on.
#pragma once

#include "kernels/device_code.hpp"

namespace fundal {

// Lives in shared memory. Each thread gives a number, and can then ask for the sum of those before any thread's.
template <class Count>
class BlockScan {
 public:
  FUNDAL_DEVICE void give(int thread, Count value) { teams_[thread / kTeam][thread % kTeam] = value; }

  // For the first `threads`, all of which have given. It has barriers before and after.
  template <class Block>
  FUNDAL_DEVICE void add_up(const Block& block, int threads) {
    const int teams = (threads + kTeam - 1) / kTeam;
    block.barrier();
    block.each_thread(
        [&](int team) {
          if (team < teams) before_team_[team] = scan(teams_[team], smaller(kTeam, threads - team * kTeam));
        },
        teams);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread == 0) total_ = scan(before_team_, teams);
        },
        1);
    block.barrier();
  }

  [[nodiscard]] FUNDAL_DEVICE Count before(int thread) const {
    const auto place = static_cast<unsigned>(thread);
    return before_team_[place / kTeam] + teams_[place / kTeam][place % kTeam];
  }
  [[nodiscard]] FUNDAL_DEVICE Count total() const { return total_; }

 private:
  static constexpr int kTeam = 16;
  static_assert(kTeam * kTeam == kBlockThreads);

  FUNDAL_DEVICE static Count scan(Count* values, int count) {
    Count sum = 0;
    FUNDAL_UNROLL
    for (int k = 0; k < kTeam; ++k) {
      if (k >= count) continue;
      const Count value = values[k];
      values[k] = sum;
      sum += value;
    }
    return sum;
  }

  Count teams_[kTeam][kTeam + 1];  // the spare one puts the teams in different banks
  Count before_team_[kTeam];
  Count total_;
};

// Replaces each count by the sum of those before it in its row. A block has a row.
struct ScanKernel {
  int64_t* counts;
  int rows;
  int length;
  int64_t* totals;  // one for each row

  static constexpr int kForms = 1;
  [[nodiscard]] static int form() { return 0; }
  [[nodiscard]] int blocks() const { return rows; }
  [[nodiscard]] static int shared_bytes() { return sizeof(BlockScan<int64_t>); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    auto& scan = *reinterpret_cast<BlockScan<int64_t>*>(block.shared());
    int64_t* const row = block.reach(counts) + int64_t{number} * length;
    const int share = (length + kBlockThreads - 1) / kBlockThreads;
    const int threads = smaller(length, kBlockThreads);

    block.each_thread(
        [&](int thread) {
          int64_t sum = 0;
          for (int k = thread * share; k < smaller(length, (thread + 1) * share); ++k) sum += row[k];
          scan.give(thread, sum);
        },
        threads);
    scan.add_up(block, threads);
    block.each_thread(
        [&](int thread) {
          if (thread >= threads) return;
          if (thread == 0) block.reach(totals)[number] = scan.total();
          int64_t sum = scan.before(thread);
          for (int k = thread * share; k < smaller(length, (thread + 1) * share); ++k) {
            const int64_t count = row[k];
            row[k] = sum;
            sum += count;
          }
        },
        threads);
  }
};

}  // namespace fundal
