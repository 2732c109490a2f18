// What earlier moves read and write, so that a later one can be told which it must follow.
#pragma once

#include <map>

#include "operations/move.hpp"
#include "views/overlap_tree.hpp"

namespace fundal {

// Operands are not empty. Those of different slots or allocations share nothing.
class Accesses {
 public:
  using Mark = OverlapTree::Mark;

  void note_read(const Slotted& operand, Mark mark) { reads_[memory_of(operand)].insert(operand.view, mark); }
  void note_write(const Slotted& operand, Mark mark) { writes_[memory_of(operand)].insert(operand.view, mark); }

  // The highest mark among those that share a byte with the operand.
  [[nodiscard]] Mark last_read(const Slotted& operand) const { return highest(reads_, operand); }
  [[nodiscard]] Mark last_write(const Slotted& operand) const { return highest(writes_, operand); }

 private:
  using Memory = std::pair<int, int64_t>;
  using Trees = std::map<Memory, OverlapTree>;

  // A section may reach beyond a pinned range, so those count among all other host memory.
  static Memory memory_of(const Slotted& operand) {
    const bool is_block = operand.allocation && operand.allocation->purpose != Purpose::pin;
    return {operand.slot, is_block ? operand.allocation->serial : 0};
  }

  static Mark highest(const Trees& trees, const Slotted& operand) {
    const auto tree = trees.find(memory_of(operand));
    return tree == trees.end() ? Mark{} : tree->second.highest_overlapping(operand.view);
  }

  Trees reads_;
  Trees writes_;
};

}  // namespace fundal
