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

template <int kForm>
FUNDAL_DEVICE auto value_of_worked_form() {
  if constexpr (kForm < kFirstCombiningForm) {
    return WordOfForm<kForm>{};
  } else if constexpr (kForm < kFirstLinearForm) {
    return NumberOfForm<kForm - kFirstCombiningForm>{};
  } else {
    return std::conditional_t<kForm == kFirstLinearForm, float, double>{};
  }
}

// The words of one move, in one form.
template <int kForm>
class WordWork {
 public:
  FUNDAL_DEVICE WordWork(const Walk& walk, const Working& working, const WorkedOperands& operands)
      : walk_(walk), working_(working), operands_(operands) {}

  FUNDAL_DEVICE void do_rows(int thread) const {
    const int first = thread * kWorkedWordsInRows;
    const int end = first + smaller(kWorkedWordsInRows, working_.words - first);
    for (int number = first; number < end;) {
      Word word[1];
      int rest = number;
      const int column = walk_.axes[0].extent.take_digit(rest);
      advance(word[0], step_along(0), column);
      for (int k = 1; k < walk_.rank; ++k) advance(word[0], step_along(k), walk_.axes[k].extent.take_digit(rest));

      const Word step = step_along(0);
      const int end_of_row = number + smaller(end - number, walk_.axes[0].extent.value() - column);
      for (; number < end_of_row; ++number, advance(word[0], step, 1)) work_on(word, 1);
    }
  }

  FUNDAL_DEVICE void do_at_once(int thread, int threads) const {
    Word words[kWorkedWordsAtOnce];
    int rest[kWorkedWordsAtOnce];
    int count = 0;
    FUNDAL_UNROLL
    for (int w = 0; w < kWorkedWordsAtOnce; ++w) {
      const bool exists = w * threads < working_.words - thread;
      rest[w] = exists ? thread + w * threads : thread;
      count += exists ? 1 : 0;
    }
    for (int k = 0; k < walk_.rank; ++k) {
      const Divisor extent = walk_.axes[k].extent;
      const Word step = step_along(k);
      FUNDAL_UNROLL
      for (int w = 0; w < kWorkedWordsAtOnce; ++w) advance(words[w], step, extent.take_digit(rest[w]));
    }
    work_on(words, count);
  }

 private:
  static constexpr bool kIsLinear = kForm >= kFirstLinearForm;
  static constexpr bool kCombines = !kIsLinear && kForm >= kFirstCombiningForm;
  using Value = decltype(value_of_worked_form<kForm>());

  // A word's place in the operands, or the step to the next. Unsigned offsets take fewer instructions.
  struct Word {
    std::uint64_t dst = 0;
    std::uint64_t src = 0;
    std::uint64_t term = 0;
    int number = 0;  // of its layer under a linear rule, and otherwise of its group in the lists
  };

  FUNDAL_DEVICE static std::uint64_t bits(int64_t offset) { return static_cast<std::uint64_t>(offset); }

  [[nodiscard]] FUNDAL_DEVICE Word step_along(int k) const {
    const WalkAxis& axis = walk_.axes[k];
    if constexpr (kIsLinear) {
      return {bits(axis.dst_stride), bits(axis.src_stride), bits(working_.term_strides[k]), k == working_.rule.axis};
    } else {
      return k == working_.listed_axis ? Word{0, 0, 0, 1} : Word{bits(axis.dst_stride), bits(axis.src_stride), 0, 0};
    }
  }

  FUNDAL_DEVICE static void advance(Word& word, const Word& step, int steps) {
    word.dst += static_cast<unsigned>(steps) * step.dst;
    word.src += static_cast<unsigned>(steps) * step.src;
    word.term += static_cast<unsigned>(steps) * step.term;
    word.number += steps * step.number;
  }

  template <class Byte>
  FUNDAL_DEVICE static Byte* at(Byte* base, std::uint64_t offset) {
    return base + static_cast<int64_t>(offset);
  }

  template <std::size_t kCount, class Action>
  FUNDAL_DEVICE static void for_each(Word (& /*words*/)[kCount], Action action) {
    FUNDAL_UNROLL
    for (int w = 0; w < int{kCount}; ++w) action(w);
  }

  // Only the first `count` are stored. All loads come before that, so that they fly together.
  template <std::size_t kCount>
  FUNDAL_DEVICE void work_on(const Word (&given)[kCount], int count) const {
    Word words[kCount];
    Value results[kCount];
    for_each(words, [&](int w) { words[w] = given[w]; });
    if constexpr (kIsLinear) {
      apply_rule(words, results);
    } else if constexpr (kCombines) {
      follow_lists(words);
      combine(words, results);
    } else {
      follow_lists(words);
      for_each(words, [&](int w) { results[w] = load<Value>(at(operands_.src, words[w].src)); });
    }
    for_each(words, [&](int w) {
      if (w < count) store(at(operands_.dst, words[w].dst), results[w]);
    });
  }

  template <std::size_t kCount>
  FUNDAL_DEVICE void apply_rule(Word (&words)[kCount], Value (&results)[kCount]) const {
    const LinearRule rule = working_.rule;
    Value terms[kCount];
    Value images[kCount] = {};
    for_each(words, [&](int w) { terms[w] = static_cast<Value>(operands_.uniform_term); });
    if (working_.term_is_array)
      for_each(words, [&](int w) { terms[w] = load<Value>(at(operands_.term, words[w].term)); });
    if (rule.scale != 0) for_each(words, [&](int w) { images[w] = load<Value>(at(operands_.src, words[w].src)); });
    for_each(words, [&](int w) {
      const Value added = static_cast<Value>(rule.first_factor + words[w].number * rule.factor_step) * terms[w];
      results[w] = rule.scale == 0 ? added : static_cast<Value>(rule.scale) * images[w] + added;
    });
  }

  // A group with several entries is left for add_group.
  template <std::size_t kCount>
  FUNDAL_DEVICE void follow_lists(Word (&words)[kCount]) const {
    if (working_.listed_axis == kNoSuchAxis) return;
    const GroupLists& lists = operands_.lists;
    const WalkAxis listed = walk_.axes[working_.listed_axis];
    for_each(words, [&](int w) { words[w].dst += bits(look_up(lists.targets, words[w].number) * listed.dst_stride); });
    if (lists.starts != nullptr) return;
    for_each(words, [&](int w) { words[w].src += bits(look_up(lists.sources, words[w].number) * listed.src_stride); });
  }

  template <std::size_t kCount>
  FUNDAL_DEVICE void combine(Word (&words)[kCount], Value (&totals)[kCount]) const {
    for_each(words, [&](int w) { totals[w] = load<Value>(at(operands_.dst, words[w].dst)); });
    if (operands_.lists.starts != nullptr) {
      for_each(words, [&](int w) { add_group(totals[w], words[w]); });
      return;
    }
    Value values[kCount];
    for_each(words, [&](int w) { values[w] = load<Value>(at(operands_.src, words[w].src)); });
    for_each(words, [&](int w) { totals[w] = combined(working_.combine, totals[w], values[w]); });
  }

  FUNDAL_DEVICE void add_group(Value& total, const Word& word) const {
    const GroupLists& lists = operands_.lists;
    const int64_t stride = walk_.axes[working_.listed_axis].src_stride;
    const int64_t end = look_up(lists.starts, word.number + 1);
    for (int64_t entry = look_up(lists.starts, word.number); entry < end; ++entry) {
      const std::byte* const source = at(operands_.src, word.src) + look_up(lists.sources, entry) * stride;
      total = combined(working_.combine, total, load<Value>(source));
    }
  }

  [[nodiscard]] FUNDAL_DEVICE int64_t look_up(const std::byte* list, int64_t number) const {
    if (list == nullptr) return number;
    return operands_.lists.are_wide ? load<int64_t>(list + 8 * number) : load<std::int32_t>(list + 4 * number);
  }

  const Walk& walk_;
  const Working& working_;
  const WorkedOperands& operands_;
};

}  // namespace fundal
