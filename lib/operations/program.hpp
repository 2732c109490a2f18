// A list of moves, prepared once and done in few launches. Batches, packing, unpacking and walls are all programs.
//
// Moves come in waves, which run in the order of their numbers. Those of a wave are independent, and share a launch
// unless they are large, or no kernel can reach both their sides.
#pragma once

#include <map>

#include "operations/fused_moves.hpp"

namespace fundal {

// Not thread-safe.
class Program {
 public:
  // Says how to follow a move.
  struct Leader {
    FusedMoves* launch = nullptr;
    int number = 0;
  };

  explicit Program(const Services& services) : services_(services) {}

  Leader add(const Move& move, int wave = 1);

  // Adds a move that combines onto the very elements of an earlier one, in that one's launch. Neither has a list. False
  // if it cannot be done, and the move then needs a later wave.
  bool follow(Leader leader, const Move& move);

  [[nodiscard]] bool is_empty() const { return waves_.empty(); }

  // Returns once the work is queued, but for what the CPU must do.
  void enqueue(Queue queue, const Bindings& bindings);

 private:
  // Where kernels run: on a device, or for pageable memory on the CPU.
  static constexpr int kOnCpu = -1;
  static constexpr int kOnAnyDevice = -2;

  struct Shared {
    FusedMoves moves;
    int site = kOnAnyDevice;
    bool only_crosses_bus = true;
  };

  struct Wave {
    std::vector<Move> alone;
    std::map<int, Shared> shared;  // by site
  };

  [[nodiscard]] std::optional<int> site_of(const Move& move) const;
  static Shared& shared_for(Wave& wave, int site);
  void enqueue_shared(Submission& call, Shared& shared, const Bindings& bindings);
  void enqueue_alone(Submission& call, const Move& move, const Bindings& bindings);

  const Services& services_;
  std::map<int, Wave> waves_;
};

}  // namespace fundal
