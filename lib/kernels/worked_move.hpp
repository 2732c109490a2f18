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
  int words_per_thread;  // neighbours. A GPU's threads have one each, and a CPU's whole rows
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

template <class Value>
FUNDAL_DEVICE void apply_rule(const Working& working, const WorkedOperands& operands, const WorkedWord& word) {
  const LinearRule& rule = working.rule;
  const Value term =
      working.term_is_array ? load<Value>(operands.term + word.term) : static_cast<Value>(operands.uniform_term);
  Value result = static_cast<Value>(rule.first_factor + word.layer * rule.factor_step) * term;
  if (rule.scale != 0) result = static_cast<Value>(rule.scale) * load<Value>(operands.src + word.src) + result;
  store(operands.dst + word.dst, result);
}

template <int kForm>
FUNDAL_DEVICE void work_on_word(const Working& working, const WorkedOperands& operands, WalkAxis listed,
                                const WorkedWord& word) {
  const GroupLists& lists = operands.lists;
  const auto look_up = [&](const std::byte* list, int64_t number) -> int64_t {
    if (list == nullptr) return number;
    return lists.are_wide ? load<int64_t>(list + 8 * number) : load<std::int32_t>(list + 4 * number);
  };
  const auto source = [&](int64_t entry) {
    return operands.src + word.src + look_up(lists.sources, entry) * listed.src_stride;
  };
  std::byte* const target = operands.dst + word.dst + look_up(lists.targets, word.group) * listed.dst_stride;

  if constexpr (kForm < kFirstCombiningForm) {
    store(target, load<WordOfForm<kForm>>(source(word.group)));
  } else if constexpr (kForm < kFirstLinearForm) {
    using Value = NumberOfForm<kForm - kFirstCombiningForm>;
    auto total = load<Value>(target);
    const int64_t end = look_up(lists.starts, word.group + 1);
    for (int64_t entry = look_up(lists.starts, word.group); entry < end; ++entry) {
      total = combined(working.combine, total, load<Value>(source(entry)));
    }
    store(target, total);
  } else {
    apply_rule<std::conditional_t<kForm == kFirstLinearForm, float, double>>(working, operands, word);
  }
}

// One thread's share of a move.
template <int kForm>
FUNDAL_DEVICE void work_on_words(const Walk& walk, const Working& working, const WorkedOperands& operands, int thread) {
  const WalkAxis listed = walk.axes[working.listed_axis == kNoSuchAxis ? 0 : working.listed_axis];
  const int first = thread * working.words_per_thread;
  const int end = first + smaller(working.words_per_thread, working.words - first);
  for (int number = first; number < end;) {
    WorkedWord word;
    int rest = number;
    const int column = walk.axes[0].extent.take_digit(rest);
    word.advance(walk, working, 0, column);
    for (int k = 1; k < walk.rank; ++k) word.advance(walk, working, k, walk.axes[k].extent.take_digit(rest));

    const int end_of_row = number + smaller(end - number, walk.axes[0].extent.value() - column);
    for (; number < end_of_row; ++number, word.advance(walk, working, 0, 1)) {
      work_on_word<kForm>(working, operands, listed, word);
    }
  }
}

}  // namespace fundal
