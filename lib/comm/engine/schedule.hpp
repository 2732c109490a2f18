// When each part of a pattern is done: in the start or the finish, and in which wave.
#pragma once

#include "comm/engine/pattern.hpp"

namespace fundal::mpi {

struct Step {
  enum class Kind {
    before,  // a move of the pattern's
    pack,    // a send
    own,     // a receive from this rank, straight from its send
    unpack,  // any other receive
    after,
  };
  static constexpr int kNone = -1;

  Kind kind;
  std::size_t item;  // its number in the pattern's list of that kind
  bool is_in_finish;
  int wave;  // counted from 0 in either half

  // An earlier step that combines onto the very same elements. This one may share its launch instead of having a wave.
  int follows = kNone;
};

// A receive from the rank itself as one move, if its shape and list allow that.
std::optional<Move> straight_move(Transfer receive, Transfer send);

// Whatever depends on no other rank is done in the start.
std::vector<Step> schedule(const Pattern& pattern, const Layout& layout, int rank);

}  // namespace fundal::mpi
