// The moves of a program that do more than copy: those that follow a list, combine, or apply a linear rule.
#pragma once

#include "kernels/lists/index_kernel.hpp"

namespace fundal {

// What a move does to each word. The forms come in this order: the sizes of word that a list replaces, the types of
// number that are combined, and real32 and real64 for the linear rule.
constexpr int kFirstCombiningForm = kWordForms;
constexpr int kFirstLinearForm = kFirstCombiningForm + kNumberForms;
constexpr int kWorkedForms = kFirstLinearForm + 2;

constexpr int kNoSuchAxis = -1;

constexpr int kWorkedWordsAtOnce = 4;
constexpr int kWorkedWordsInRows = 512;

// dst = scale * src + factor * term. The factor rises along one axis. With a scale of 0, the source is not read.
struct LinearRule {
  double scale;
  double first_factor;
  double factor_step;
  int axis;
};

// What the moves of one job have in common, beside their walk.
struct Working {
  int words;
  bool by_rows;  // as suits a CPU. A GPU's threads have words that are far apart, so that neighbours read together
  Combine combine;
  int listed_axis;  // its digit is a group, and its strides are those of positions
  LinearRule rule;
  bool term_is_array;
  int64_t term_strides[kMaxAxes];
};

// Where one move's operands are, as kernels know them.
struct WorkedOperands {
  std::byte* dst;
  const std::byte* src;
  const std::byte* term;
  double uniform_term;
  GroupLists lists;
};

// A word's place in the operands.
struct WorkedWord {
  int64_t dst = 0;
  int64_t src = 0;
  int64_t term = 0;
  int group = 0;
  int layer = 0;

  FUNDAL_DEVICE void advance(const Walk& walk, const Working& working, int axis, int steps) {
    if (axis == working.listed_axis) {
      group += steps;
      return;
    }
    dst += steps * walk.axes[axis].dst_stride;
    src += steps * walk.axes[axis].src_stride;
    term += steps * working.term_strides[axis];
    if (axis == working.rule.axis) layer += steps;
  }
};

// The words of one move, in one form.
template <int kForm>
class WordWork {
 public:
  FUNDAL_DEVICE WordWork(const Walk& walk, const Working& working, const WorkedOperands& operands)
      : walk_(walk),
        working_(working),
        operands_(operands),
        listed_(walk.axes[working.listed_axis == kNoSuchAxis ? 0 : working.listed_axis]) {}

  FUNDAL_DEVICE void do_rows(int thread) const {
    const int first = thread * kWorkedWordsInRows;
    const int end = first + smaller(kWorkedWordsInRows, working_.words - first);
    for (int number = first; number < end;) {
      WorkedWord word;
      int rest = number;
      const int column = walk_.axes[0].extent.take_digit(rest);
      word.advance(walk_, working_, 0, column);
      for (int k = 1; k < walk_.rank; ++k) word.advance(walk_, working_, k, walk_.axes[k].extent.take_digit(rest));

      const int end_of_row = number + smaller(end - number, walk_.axes[0].extent.value() - column);
      for (; number < end_of_row; ++number, word.advance(walk_, working_, 0, 1)) store(target(word), result(word));
    }
  }

  // All loads come before the first store, so that they fly together.
  FUNDAL_DEVICE void do_at_once(int thread, int threads) const {
    const auto exists = [&](int w) { return w * threads < working_.words - thread; };
    WorkedWord words[kWorkedWordsAtOnce];
    int rest[kWorkedWordsAtOnce];
    FUNDAL_UNROLL
    for (int w = 0; w < kWorkedWordsAtOnce; ++w) rest[w] = exists(w) ? thread + w * threads : thread;
    for (int k = 0; k < walk_.rank; ++k) {
      const Divisor extent = walk_.axes[k].extent;
      FUNDAL_UNROLL
      for (int w = 0; w < kWorkedWordsAtOnce; ++w) words[w].advance(walk_, working_, k, extent.take_digit(rest[w]));
    }

    decltype(result(words[0])) results[kWorkedWordsAtOnce];
    FUNDAL_UNROLL
    for (int w = 0; w < kWorkedWordsAtOnce; ++w) results[w] = result(words[w]);
    FUNDAL_UNROLL
    for (int w = 0; w < kWorkedWordsAtOnce; ++w) {
      if (exists(w)) store(target(words[w]), results[w]);
    }
  }

 private:
  [[nodiscard]] FUNDAL_DEVICE int64_t look_up(const std::byte* list, int64_t number) const {
    if (list == nullptr) return number;
    return operands_.lists.are_wide ? load<int64_t>(list + 8 * number) : load<std::int32_t>(list + 4 * number);
  }

  [[nodiscard]] FUNDAL_DEVICE std::byte* target(const WorkedWord& word) const {
    return operands_.dst + word.dst + look_up(operands_.lists.targets, word.group) * listed_.dst_stride;
  }

  [[nodiscard]] FUNDAL_DEVICE const std::byte* source(const WorkedWord& word, int64_t entry) const {
    return operands_.src + word.src + look_up(operands_.lists.sources, entry) * listed_.src_stride;
  }

  [[nodiscard]] FUNDAL_DEVICE auto result(const WorkedWord& word) const {
    if constexpr (kForm < kFirstCombiningForm) {
      return load<WordOfForm<kForm>>(source(word, word.group));
    } else if constexpr (kForm < kFirstLinearForm) {
      return total<NumberOfForm<kForm - kFirstCombiningForm>>(word);
    } else {
      return by_rule<std::conditional_t<kForm == kFirstLinearForm, float, double>>(word);
    }
  }

  template <class Value>
  [[nodiscard]] FUNDAL_DEVICE Value total(const WorkedWord& word) const {
    const std::byte* const starts = operands_.lists.starts;
    auto sum = load<Value>(target(word));
    if (starts == nullptr) return combined(working_.combine, sum, load<Value>(source(word, word.group)));
    const int64_t end = look_up(starts, word.group + 1);
    for (int64_t entry = look_up(starts, word.group); entry < end; ++entry) {
      sum = combined(working_.combine, sum, load<Value>(source(word, entry)));
    }
    return sum;
  }

  template <class Value>
  [[nodiscard]] FUNDAL_DEVICE Value by_rule(const WorkedWord& word) const {
    const LinearRule& rule = working_.rule;
    const Value term =
        working_.term_is_array ? load<Value>(operands_.term + word.term) : static_cast<Value>(operands_.uniform_term);
    const Value added = static_cast<Value>(rule.first_factor + word.layer * rule.factor_step) * term;
    return rule.scale == 0 ? added : static_cast<Value>(rule.scale) * load<Value>(operands_.src + word.src) + added;
  }

  const Walk& walk_;
  const Working& working_;
  const WorkedOperands& operands_;
  WalkAxis listed_;
};

}  // namespace fundal
