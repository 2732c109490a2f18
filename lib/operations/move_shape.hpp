// A move as the move kernel walks it. Moves that differ only in their offsets and lists have one shape.
#pragma once

#include <string>

#include "kernels/move_kernel.hpp"
#include "operations/move.hpp"

namespace fundal {

// A move's slot for one of its operands, and the memory there.
struct SlotUse {
  int slot;
  Place place;
  bool is_number = false;
};

class MoveShape {
 public:
  explicit MoveShape(const Move& move);

  // Equal for moves that can be one job.
  void write_key(std::string& key) const;

  [[nodiscard]] bool is_copy() const { return form_ < kCopyForms; }
  [[nodiscard]] const std::array<SlotUse, 3>& slots() const { return slots_; }  // of dst, src and the term

  // Those of the move that the shape was made from.
  [[nodiscard]] CopyOffsets offsets() const {
    return {Bindings::offset(sides_.dst, slots_[0].slot), Bindings::offset(sides_.src, slots_[1].slot)};
  }

  // These are for plain copies.
  [[nodiscard]] const StridedCopy& copy() const { return sides_; }
  [[nodiscard]] Side leading() const { return leading_; }
  [[nodiscard]] int words() const { return narrow<int>(sides_.bytes() / word_); }

  // All but the job's bases and its share of the launch. `groups` is the extent of a listed axis.
  [[nodiscard]] MoveJob job(int64_t groups, bool is_for_cpu) const;

 private:
  void set_listed(const Move& move);
  void set_linear(const Move& move);

  StridedCopy sides_;  // without a listed axis
  int form_ = 0;
  int word_ = 0;
  Side leading_ = Side::dst;
  int op_;
  std::array<SlotUse, 3> slots_;
  std::optional<Axis> listed_;
  LinearRule rule_{0, 0, 0, kNoSuchAxis};
  std::vector<int64_t> term_strides_;  // for each axis of a linear move
};

}  // namespace fundal
