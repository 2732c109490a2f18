// The index kernel: gathers and scatters.
//
// Along one axis, each group of entries of the source goes to one target in the destination. A thread has a whole group
// and combines it in order, so there are no atomics and the bits are those of a plain loop. Three lists describe the
// groups, and one that would be 0, 1, 2, ... is left out:
//
//   targets[group]     the group's position in the destination
//   starts[group]      its first entry; it ends where the next begins
//   sources[entry]     the entry's position in the source
#pragma once

#include <type_traits>

#include "kernels/walk.hpp"

namespace fundal {

constexpr int kIndexWordsPerThread = 4;
constexpr int kIndexWordsPerBlock = kIndexWordsPerThread * kBlockThreads;

enum class Combine { replace = FUNDAL_OP_REPLACE, sum = FUNDAL_OP_SUM, min = FUNDAL_OP_MIN, max = FUNDAL_OP_MAX };

template <class Value>
FUNDAL_DEVICE Value combined(Combine combine, Value old, Value next) {
  if (combine == Combine::sum) {
    if constexpr (std::is_integral_v<Value>) {
      return static_cast<Value>(static_cast<std::uint64_t>(int64_t{old}) + static_cast<std::uint64_t>(int64_t{next}));
    } else {
      return old + next;
    }
  }
  const bool is_nan = next != next;  // NOLINT(misc-redundant-expression)
  return is_nan || (combine == Combine::min ? next < old : next > old) ? next : old;
}

struct GroupLists {
  const std::byte* targets = nullptr;
  const std::byte* starts = nullptr;  // not for Combine::replace, whose groups have one entry
  const std::byte* sources = nullptr;
  bool are_wide = false;  // int64, not int32
};

struct IndexPlan {
  int form;  // a size of word to replace, or after those a type of number to combine
  Combine combine;
  int words;
  Walk others;        // every axis but the indexed one
  int faster_others;  // how many of them are walked before it
  Divisor groups;
  int64_t first_group;
  int64_t dst_stride;
  int64_t src_stride;
};

// The work of one thread.
template <class Position>
class IndexedWords {
 public:
  FUNDAL_DEVICE IndexedWords(const IndexPlan& plan, const GroupLists& lists, int first_word)
      : plan_(plan), lists_(lists), places_(first_word, kBlockThreads) {
    places_.follow(plan.others, 0, plan.faster_others);
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      group_[w] = static_cast<Position>(plan.first_group + plan.groups.take_digit(places_.rest[w]));
    }
    places_.follow(plan.others, plan.faster_others, plan.others.rank);
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) places_.dst[w] += look_up(lists.targets, group_[w]) * plan.dst_stride;
  }

  template <class Word>
  FUNDAL_DEVICE void replace(std::byte* dst, const std::byte* src) const {
    Position source[kCount];
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) source[w] = look_up(lists_.sources, group_[w]);
    Word words[kCount] = {};
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (exists(w)) words[w] = load<Word>(src + places_.src[w] + source[w] * plan_.src_stride);
    }
    store_all(dst, words);
  }

  template <class Value>
  FUNDAL_DEVICE void combine(std::byte* dst, const std::byte* src) const {
    Value totals[kCount] = {};
    Position entry[kCount];
    Position end[kCount];
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      entry[w] = look_up(lists_.starts, group_[w]);
      end[w] = exists(w) ? look_up(lists_.starts, group_[w] + 1) : entry[w];
      if (exists(w)) totals[w] = load<Value>(dst + places_.dst[w]);
    }
    while (combine_next_entries(src, totals, entry, end)) {
    }
    store_all(dst, totals);
  }

 private:
  static constexpr int kCount = kIndexWordsPerThread;

  FUNDAL_DEVICE static Position look_up(const std::byte* list, Position number) {
    return list == nullptr ? number : reinterpret_cast<const Position*>(list)[number];
  }

  [[nodiscard]] FUNDAL_DEVICE bool exists(int w) const { return places_.rest[w] == 0; }

  // One entry of each group that has any left. False once none has.
  template <class Value>
  FUNDAL_DEVICE bool combine_next_entries(const std::byte* src, Value* totals, Position* entry,
                                          const Position* end) const {
    Position source[kCount] = {};
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (entry[w] < end[w]) source[w] = look_up(lists_.sources, entry[w]);
    }
    Value values[kCount] = {};
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (entry[w] < end[w]) values[w] = load<Value>(src + places_.src[w] + source[w] * plan_.src_stride);
    }
    bool has_more = false;
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (entry[w] >= end[w]) continue;
      totals[w] = combined(plan_.combine, totals[w], values[w]);
      has_more = ++entry[w] < end[w] || has_more;
    }
    return has_more;
  }

  template <class Word>
  FUNDAL_DEVICE void store_all(std::byte* dst, const Word* words) const {
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (exists(w)) store(dst + places_.dst[w], words[w]);
    }
  }

  const IndexPlan& plan_;
  const GroupLists& lists_;
  WordPlaces<kCount> places_;
  Position group_[kCount];
};

struct IndexKernel {
  IndexPlan plan;
  GroupLists lists;
  std::byte* dst;
  const std::byte* src;

  static constexpr int kFormsPerWidth = kWordForms + kNumberForms;
  static constexpr int kForms = 2 * kFormsPerWidth;
  [[nodiscard]] int form() const { return plan.form + (lists.are_wide ? kFormsPerWidth : 0); }
  [[nodiscard]] int blocks() const { return narrow<int>(ceil_div(plan.words, kIndexWordsPerBlock)); }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Position = std::conditional_t<kForm / kFormsPerWidth == 0, std::int32_t, int64_t>;
    constexpr int kWork = kForm % kFormsPerWidth;
    const auto reach = [&](const std::byte* list) { return list == nullptr ? list : block.reach(list); };
    const GroupLists reached{reach(lists.targets), reach(lists.starts), reach(lists.sources)};
    std::byte* const to = block.reach(dst);
    const std::byte* const from = block.reach(src);

    const auto step = [&](int thread) {
      const IndexedWords<Position> words(plan, reached, number * kIndexWordsPerBlock + thread);
      if constexpr (kWork < kWordForms) {
        words.template replace<WordOfForm<kWork>>(to, from);
      } else {
        words.template combine<NumberOfForm<kWork - kWordForms>>(to, from);
      }
    };
    block.each_thread(step, plan.words - number * kIndexWordsPerBlock);
  }
};

}  // namespace fundal
