// Independent moves that the same kernels can reach, done in one launch.
#pragma once

#include <deque>
#include <unordered_map>

#include "kernels/move_plan.hpp"
#include "operations/index.hpp"
#include "operations/move_shape.hpp"
#include "operations/submission.hpp"

namespace fundal {

class FusedMoves {
 public:
  // Returns the number by which a move that is no plain copy can be followed.
  int add(const Move& move, const MoveShape& shape);

  // A move that combines onto the very words of an earlier one, after it. False if that has too many followers.
  bool follow(int leader, const Move& move, const MoveShape& shape);

  void run(const Runner& runner, Executor& executor, const Bindings& bindings);

 private:
  struct Worked {
    const MoveShape* shape;
    CopyOffsets offsets;
    int64_t term_offset;
    std::shared_ptr<Index> index;
    Index::Use use;
  };

  struct Group {
    MoveShape shape;
    std::vector<CopyOffsets> copies = {};
  };

  // The kernel has room for few bases, so moves with many slots take several launches.
  struct Launch {
    std::vector<SlotUse> slots{{Slotted::kFixed, {}}};
    MovePlan plan = {};
    std::vector<std::byte> tables = {};
    Table on_device = {};
    MoveKernel kernel = {};
    std::size_t copies_at = 0;  // in the tables, which begin with the jobs
    std::optional<std::size_t> worked_moves_at = std::nullopt;
  };

  class Planner;

  Group& group_of(const MoveShape& shape);
  Worked worked(const Move& move, const MoveShape& shape);
  void copy_on_cpu(const Runner& runner, const Bindings& bindings) const;

  std::deque<Group> groups_;
  std::unordered_map<std::string, Group*> group_by_key_;
  std::string key_;                                               // kept for its memory
  std::vector<std::vector<Worked>> chains_;                       // each has a move and its followers
  std::shared_ptr<std::vector<Launch>> launches_;                 // null until the next run
  std::shared_ptr<std::vector<std::shared_ptr<Index>>> indices_;  // whose lists those launches read
};

}  // namespace fundal
