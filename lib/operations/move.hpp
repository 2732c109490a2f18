// One step of a program, and the slots that let a program run on other arrays than it was made for.
#pragma once

#include <vector>

#include "operations/operand.hpp"

namespace fundal {

class Index;

// An operand whose address is given at each run, unless its slot is kFixed.
struct Slotted : Operand {
  static constexpr int kFixed = 0;

  int slot = kFixed;

  [[nodiscard]] Slotted viewed_as(const View& other) const { return {Operand::viewed_as(other), slot}; }
  [[nodiscard]] Slotted section(int axis, int64_t begin, int64_t end) const {
    return {Operand::section(axis, begin, end), slot};
  }
};

// What each slot stands for in one run.
class Bindings {
 public:
  // A stand-in for an array, with no address. It serves any array of the same strides, place and misalignment.
  static Slotted stand_in(const Operand& array, int slot);
  static int64_t misalignment(const void* address) { return address_of(address) % kWidestWord; }

  void set_address(int slot, const void* address) { at(slot) = {address_of(address) - misalignment(address), address}; }
  void set_number(int slot, double number) { at(slot) = {std::bit_cast<int64_t>(number)}; }

  // The base may lie before the array, in memory that is not pinned.
  [[nodiscard]] const void* array(int slot) const { return slots_[static_cast<std::size_t>(slot)].array; }

  // An operand's address is its slot's base plus its offset.
  [[nodiscard]] int64_t base(int slot) const { return slots_[static_cast<std::size_t>(slot)].base; }
  static int64_t offset(const void* address, int slot) {
    return address_of(address) - (slot == Slotted::kFixed ? 0 : kOrigin);
  }

  [[nodiscard]] Operand bound(const Slotted& operand) const;

 private:
  static constexpr int64_t kWidestWord = 16;
  static constexpr int64_t kOrigin = kMaxBytes;  // where stand-ins seem to be; no stride leads from there below 0

  struct Bound {
    int64_t base = 0;
    const void* array = nullptr;
  };

  Bound& at(int slot);

  std::vector<Bound> slots_{Bound()};
};

// dst = scale * src + factor * term, in reals. The factor begins at `first_factor`, and rises along `axis`.
struct Linear {
  double scale;
  double first_factor;
  double factor_step;
  int axis;
  Slotted term;  // of the destination's shape, or of rank 0 for the number in its slot

  [[nodiscard]] bool has_array() const { return term.view.rank > 0; }
};

// A list that picks positions along an axis of one side.
struct Listing {
  std::shared_ptr<Index> index;
  Side side;
  int axis;
};

// The sides have one shape, apart from a listed axis. They are not empty, and share no element.
struct Move {
  Slotted dst;
  Slotted src;
  int op = FUNDAL_OP_REPLACE;
  std::optional<Listing> listing = std::nullopt;  // a listed source is not combined
  std::shared_ptr<const Linear> linear = nullptr;
  Conversion conversion = Conversion::none;  // only for a plain copy

  [[nodiscard]] bool is_copy() const { return op == FUNDAL_OP_REPLACE && !listing && !linear; }
  [[nodiscard]] Endpoints ends() const { return {dst.endpoint, src.endpoint}; }
};

}  // namespace fundal
