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

// A thread keeps this many loads in flight: of different groups if each has one entry, and else of a single group.
constexpr int kIndexLoads = 4;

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
  const std::byte* starts = nullptr;  // null if each group has one entry, as it must for Combine::replace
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

// The work of one thread, on kCount words of the destination.
template <class Position, int kCount>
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
    Word words[std::size_t{kCount}] = {};
    load_single_entries(src, words);
    store_all(dst, words);
  }

  template <class Value>
  FUNDAL_DEVICE void combine_single_entries(std::byte* dst, const std::byte* src) const {
    Value totals[std::size_t{kCount}] = {};
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (exists(w)) totals[w] = load<Value>(dst + places_.dst[w]);
    }
    Value values[std::size_t{kCount}] = {};
    load_single_entries(src, values);
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) totals[w] = combined(plan_.combine, totals[w], values[w]);
    store_all(dst, totals);
  }

  // For integers, where other threads may have the same target.
  template <class Value, class Block>
  FUNDAL_DEVICE void combine_atomically(const Block& block, std::byte* dst, const std::byte* src) const {
    using Bits = std::make_unsigned_t<Value>;
    Value values[std::size_t{kCount}] = {};
    load_single_entries(src, values);
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (!exists(w)) continue;
      auto* const target = reinterpret_cast<Bits*>(dst + places_.dst[w]);
      if (plan_.combine == Combine::sum) {
        block.add_in_memory(target, static_cast<Bits>(values[w]));
        continue;
      }
      // An extreme only ever improves, so a value that loses to an old one loses to the newest.
      for (Bits old = *target;
           combined(plan_.combine, static_cast<Value>(old), values[w]) != static_cast<Value>(old);) {
        const Bits found = block.swap_if_equal(target, old, static_cast<Bits>(values[w]));
        old = found == old ? static_cast<Bits>(values[w]) : found;
      }
    }
  }

  template <class Value>
  FUNDAL_DEVICE void combine_group(std::byte* dst, const std::byte* src) const {
    static_assert(kCount == 1);
    if (!exists(0)) return;
    const Position end = look_up(lists_.starts, group_[0] + 1);
    auto total = load<Value>(dst + places_.dst[0]);
    for (Position left = end - look_up(lists_.starts, group_[0]); left > 0; left -= kIndexLoads) {
      Position source[kIndexLoads] = {};
      FUNDAL_UNROLL
      for (int k = 0; k < kIndexLoads; ++k) {
        if (k < left) source[k] = look_up(lists_.sources, end - left + k);
      }
      Value values[kIndexLoads] = {};
      FUNDAL_UNROLL
      for (int k = 0; k < kIndexLoads; ++k) {
        if (k < left) values[k] = load<Value>(src + places_.src[0] + source[k] * plan_.src_stride);
      }
      FUNDAL_UNROLL
      for (int k = 0; k < kIndexLoads; ++k) {
        if (k < left) total = combined(plan_.combine, total, values[k]);
      }
    }
    store(dst + places_.dst[0], total);
  }

 private:
  FUNDAL_DEVICE static Position look_up(const std::byte* list, Position number) {
    return list == nullptr ? number : reinterpret_cast<const Position*>(list)[number];
  }

  [[nodiscard]] FUNDAL_DEVICE bool exists(int w) const { return places_.rest[w] == 0; }

  template <class Word>
  FUNDAL_DEVICE void load_single_entries(const std::byte* src, Word* words) const {
    Position source[std::size_t{kCount}];
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) source[w] = look_up(lists_.sources, group_[w]);
    FUNDAL_UNROLL
    for (int w = 0; w < kCount; ++w) {
      if (exists(w)) words[w] = load<Word>(src + places_.src[w] + source[w] * plan_.src_stride);
    }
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
  Position group_[std::size_t{kCount}];
};

struct IndexKernel {
  IndexPlan plan;
  GroupLists lists;
  std::byte* dst;
  const std::byte* src;

  // Each width of list has the plan's forms, and then those that combine once more, for groups of several entries.
  static constexpr int kFirstGroupForm = kWordForms + kNumberForms;
  static constexpr int kFormsPerWidth = kFirstGroupForm + kNumberForms;
  static constexpr int kForms = 2 * kFormsPerWidth;

  static constexpr int words_per_thread(int number_of_form) {
    return number_of_form % kFormsPerWidth < kFirstGroupForm ? kIndexLoads : 1;
  }

  [[nodiscard]] int form() const {
    return plan.form + (lists.starts != nullptr ? kNumberForms : 0) + (lists.are_wide ? kFormsPerWidth : 0);
  }
  [[nodiscard]] int blocks() const {
    return narrow<int>(ceil_div(plan.words, words_per_thread(form()) * kBlockThreads));
  }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Position = std::conditional_t<kForm / kFormsPerWidth == 0, std::int32_t, int64_t>;
    constexpr int kWork = kForm % kFormsPerWidth;
    const auto reach = [&](const std::byte* list) { return list == nullptr ? list : block.reach(list); };
    const GroupLists reached{reach(lists.targets), reach(lists.starts), reach(lists.sources)};
    std::byte* const to = block.reach(dst);
    const std::byte* const from = block.reach(src);

    constexpr int kWords = words_per_thread(kForm);
    const int first_word = number * kWords * kBlockThreads;
    const auto step = [&](int thread) {
      const IndexedWords<Position, kWords> words(plan, reached, first_word + thread);
      if constexpr (kWork < kWordForms) {
        words.template replace<WordOfForm<kWork>>(to, from);
      } else if constexpr (kWork < kFirstGroupForm) {
        words.template combine_single_entries<NumberOfForm<kWork - kWordForms>>(to, from);
      } else {
        words.template combine_group<NumberOfForm<kWork - kFirstGroupForm>>(to, from);
      }
    };
    block.each_thread(step, plan.words - first_word);
  }
};

// Combines int32 or int64 by a narrow list that has not been sorted, since their order cannot matter.
struct AtomicScatterKernel {
  IndexPlan plan;  // each entry is a group
  const std::byte* positions;
  std::byte* dst;
  const std::byte* src;

  static constexpr int kForms = 2;
  [[nodiscard]] int form() const { return plan.form - kWordForms - static_cast<int>(Number::int32); }
  [[nodiscard]] int blocks() const { return narrow<int>(ceil_div(plan.words, int64_t{kIndexLoads} * kBlockThreads)); }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Value = NumberOfForm<static_cast<int>(Number::int32) + kForm>;
    const GroupLists lists{block.reach(positions)};
    std::byte* const to = block.reach(dst);
    const std::byte* const from = block.reach(src);
    const int first_word = number * kIndexLoads * kBlockThreads;
    const auto step = [&](int thread) {
      const IndexedWords<std::int32_t, kIndexLoads> words(plan, lists, first_word + thread);
      words.template combine_atomically<Value>(block, to, from);
    };
    block.each_thread(step, plan.words - first_word);
  }
};

}  // namespace fundal
