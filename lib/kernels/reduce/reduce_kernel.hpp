// The reduce kernel: sums and extremes of an array's sections, or of their products with a second array.
//
// Each thread reduces its columns, and each team then combines what its threads have. A team that has seen its whole
// section finishes the result, and needs no digits unless it has spilt. Otherwise it adds to the result's words.
#pragma once

#include "kernels/reduce/reduce_plan.hpp"
#include "kernels/reduce/running_sum.hpp"
#include "kernels/reduce/tally.hpp"
#include "kernels/reduce/totals_kernel.hpp"

namespace fundal {

struct ReduceKernel {
  static constexpr int kNoTally = -1;

  ReducePlan plan;
  Method method;
  const std::byte* values;
  const std::byte* factors;  // or null
  std::byte* target;
  int64_t word_stride;  // 0 if the target is the results. Otherwise it is their words, which are clear or have a tally
  int tally;            // for a single result; the last block moves it to the target

  // Those of Method, and then real32 and real64 with factors: their extremes, and their sums.
  static constexpr int kForms = Method::kForms + 4;
  static constexpr int kBlocksAtOnce = 4;
  [[nodiscard]] int form() const {
    if (factors == nullptr) return method.form();
    return Method::kForms + (method.number == Number::real64 ? 1 : 0) + (method.adds() ? 2 : 0);
  }
  [[nodiscard]] int blocks() const { return plan.blocks(); }
  [[nodiscard]] static int shared_bytes() { return sizeof(Shared<RunningSum>); }

  // A sum widens real32 as it loads them, and two arrays have twice the bytes.
  static constexpr int slices(int number_bytes, bool adds_reals, bool multiplies) {
    return slices_for(adds_reals || multiplies ? 8 : number_bytes);
  }

  template <class Partial>
  struct Shared {
    Partial partials[kBlockThreads];  // that of each team's first thread, then of each team's second, and so on
    int64_t words[kMostWords];
    SharedDigits digits;
    bool is_last;
  };

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const;
};

// Sums of the low and the high halves, which no launch has enough values to overflow. Small integers are all low.
struct IntegerSum {
  int64_t low;
  int64_t high;
};

template <class Chosen, bool kMultiplies, class Block>
class ReducingBlock {
 public:
  FUNDAL_DEVICE ReducingBlock(const ReduceKernel& kernel, const Block& block, int number)
      : kernel_(kernel),
        plan_(kernel.plan),
        block_(block),
        shared_(*reinterpret_cast<Shared*>(block.shared())),
        teams_(plan_.teams.value()),
        share_(number),
        first_section_(plan_.bundles.take_digit(share_) * teams_) {}

  FUNDAL_DEVICE void run() const {
    if (has_digits()) clear_digits();
    reduce_columns();
    combine_teams();
    if (has_digits()) pass_on_digits();
    for_threads(smaller(teams_, plan_.sections - first_section_), [&](int team) {
      if (finishes()) {
        finish(team);
      } else {
        pass_on(team);
      }
    });
    if (has_tally()) empty_tally_if_last();
  }

 private:
  using Value = typename Chosen::Value;
  using Partial =
      std::conditional_t<Chosen::kAddsReals, RunningSum, std::conditional_t<Chosen::kAdds, IntegerSum, KeyOf<Value>>>;
  using Shared = ReduceKernel::Shared<Partial>;
  using Loaded = std::conditional_t<Chosen::kAddsReals, double, Value>;
  static constexpr int kSlices = slices_for(kMultiplies ? 8 : sizeof(Loaded));
  using Slices = Loaded[std::size_t{kSlices}];

  [[nodiscard]] FUNDAL_DEVICE bool has_digits() const { return Chosen::kAddsReals && teams_ == 1; }
  [[nodiscard]] FUNDAL_DEVICE bool has_tally() const { return kernel_.tally != ReduceKernel::kNoTally; }
  [[nodiscard]] FUNDAL_DEVICE bool finishes() const { return kernel_.word_stride == 0 && !has_tally(); }

  template <class Step>
  FUNDAL_DEVICE void for_threads(int count, Step step) const {
    block_.each_thread(
        [&](int thread) {
          if (thread < count) step(thread);
        },
        count);
  }

  [[nodiscard]] FUNDAL_DEVICE std::byte* target_of(int team) const {
    return block_.reach(kernel_.target) + plan_.offsets_of(first_section_ + team).target;
  }

  [[nodiscard]] FUNDAL_DEVICE ResultWords words_of(int team) const {
    if (!has_tally()) return {reinterpret_cast<int64_t*>(target_of(team)), kernel_.word_stride};
    ResultTally& tally = block_.tally(kernel_.tally);
    return {Chosen::kAdds ? tally.sum : &tally.key};
  }

  // Calls `visit(slices, reached)` for some columns of a team's section. Slices that are not reached hold zero.
  template <class Visit>
  FUNDAL_DEVICE void read(int team, int begin, int end, int step, Visit visit) const {
    const std::byte* const values = block_.reach(kernel_.values);
    const std::byte* const factors = kMultiplies ? block_.reach(kernel_.factors) : nullptr;
    const SectionOffsets offsets = plan_.offsets_of(first_section_ + team);
    const Columns& columns = plan_.columns;
    columns.for_each<kSlices>({offsets.values, offsets.factors}, begin, end, step, [&](Column column, int reached) {
      Slices slices = {};
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        if (w >= reached) continue;
        auto value = load<Value>(values + column.dst + w * columns.dst_slice_stride);
        if constexpr (kMultiplies) value *= load<Value>(factors + column.src + w * columns.src_slice_stride);
        slices[w] = value;
      }
      visit(slices, reached);
    });
  }

  FUNDAL_DEVICE void add_to(int64_t& word, int64_t amount) const {
    block_.add_in_memory(reinterpret_cast<std::uint64_t*>(&word), static_cast<std::uint64_t>(amount));
  }

  // For rare paths. It has one copy of `visit`, where a plain loop would be unrolled or leave the registers.
  template <std::size_t kCount, class Visit>
  FUNDAL_DEVICE static void for_nonzero(const double (&reals)[kCount], Visit visit) {
    for (std::size_t end = kCount; end > 0;) {
      double last = 0;
      std::size_t position = 0;
      FUNDAL_UNROLL
      for (std::size_t w = 0; w < kCount; ++w) {
        if (w >= end || reals[w] == 0) continue;
        last = reals[w];
        position = w;
      }
      if (last != 0) visit(last);
      end = position;
    }
  }

  template <std::size_t kCount>
  FUNDAL_DEVICE void add_to_result(int team, const double (&reals)[kCount]) const {
    const ResultWords words = words_of(team);
    for_nonzero(reals, [&](double real) {
      add_to_words<Value>(words, real, [&](int64_t& word, int64_t amount) { add_to(word, amount); });
    });
  }

  template <std::size_t kCount>
  FUNDAL_DEVICE void add_reals(RunningSum& sum, int team, const double (&reals)[kCount]) const {
    sum.add(reals, [&](const double(&spilt)[kCount]) {
      if (has_digits()) {
        FUNDAL_UNROLL
        for (std::size_t w = 0; w < kCount; ++w) {
          if (spilt[w] != 0) shared_.digits.add(block_, spilt[w]);
        }
      } else if (finishes()) {
        sum.give_up();
      } else {
        add_to_result(team, spilt);
      }
    });
  }

  FUNDAL_DEVICE void take_in(Partial& partial, int team, const Slices& slices, int reached) const {
    if constexpr (Chosen::kAddsReals) {
      add_reals(partial, team, slices);
    } else {
      const Keys<Value> key_of(kernel_.method.goal, false);
      FUNDAL_UNROLL
      for (int w = 0; w < kSlices; ++w) {
        if constexpr (!Chosen::kAdds) {
          if (w < reached) merge(partial, team, key_of(slices[w]));
        } else if constexpr (sizeof(Value) == 8) {
          merge(partial, team, {slices[w] & kSumDigitMask, slices[w] >> kSumDigitBits});
        } else {
          partial.low += slices[w];
        }
      }
    }
  }

  FUNDAL_DEVICE void merge(Partial& partial, int team, Partial other) const {
    if constexpr (Chosen::kAddsReals) {
      add_reals(partial, team, other.levels);
    } else if constexpr (Chosen::kAdds) {
      partial = {partial.low + other.low, partial.high + other.high};
    } else {
      partial = other > partial ? other : partial;
    }
  }

  FUNDAL_DEVICE void clear_digits() const {
    constexpr int kParts = sizeof(SharedDigits) / sizeof(std::uint32_t);
    static_assert(kParts <= kBlockThreads);
    for_threads(kParts, [&](int thread) { reinterpret_cast<std::uint32_t*>(&shared_.digits)[thread] = 0; });
    block_.barrier();
  }

  FUNDAL_DEVICE void reduce_columns() const {
    const int team_threads = plan_.team_threads.value();
    const int begin = share_ * plan_.columns_per_share;
    const int end = smaller(begin + plan_.columns_per_share, plan_.columns.count);
    for_threads(teams_ * team_threads, [&](int thread) {
      int slow = thread;
      const int fast = (plan_.teams_alternate ? plan_.teams : plan_.team_threads).take_digit(slow);
      const int team = plan_.teams_alternate ? fast : slow;
      const int member = plan_.teams_alternate ? slow : fast;
      Partial partial{};
      if constexpr (!Chosen::kAdds) partial = Keys<Value>::kLowest;
      if (first_section_ + team < plan_.sections) {
        read(team, begin + member, end, team_threads,
             [&](const Slices& slices, int reached) { take_in(partial, team, slices, reached); });
      }
      shared_.partials[member * teams_ + team] = partial;
    });
  }

  // By halves, until thread k has all of team k.
  FUNDAL_DEVICE void combine_teams() const {
    for (int members = plan_.team_threads.value(); members > 1; members = (members + 1) / 2) {
      block_.barrier();
      for_threads(members / 2 * teams_, [&](int thread) {
        int member = thread;
        Partial partial = shared_.partials[thread];
        merge(partial, plan_.teams.take_digit(member), shared_.partials[thread + (members + 1) / 2 * teams_]);
        shared_.partials[thread] = partial;
      });
    }
  }

  FUNDAL_DEVICE void pass_on_digits() const {
    block_.barrier();
    for_threads(Chosen::kWords, [&](int k) {
      const int64_t word = shared_.digits.template word<Value>(k);
      shared_.words[k] = word;
      if (word == 0) return;
      block_.add_atomically(shared_.digits.words_in_use, 1);
      if (!finishes()) add_to(words_of(0)[k], word);
    });
    block_.barrier();
  }

  FUNDAL_DEVICE void pass_on(int team) const {
    const Partial partial = shared_.partials[team];
    if constexpr (Chosen::kAddsReals) {
      add_to_result(team, partial.levels);
    } else if constexpr (Chosen::kAdds) {
      const ResultWords words = words_of(team);
      add_to(words[0], partial.low);
      add_to(words[1], partial.high);
    } else {
      block_.raise_in_memory(words_of(team).first, partial);
    }
  }

  FUNDAL_DEVICE void finish(int team) const {
    const Partial partial = shared_.partials[team];
    if constexpr (Chosen::kAddsReals) {
      Value result = 0;
      const bool has_spilt = has_digits() && shared_.digits.words_in_use != 0;
      if (has_spilt || !partial.round_to(result)) result = rounded_by_digits(team, partial);
      store(target_of(team), result);
    } else if constexpr (Chosen::kAdds) {
      int64_t words[] = {partial.low, partial.high, 0};
      Chosen::finish(block_, kernel_.method, {words}, target_of(team));
    } else {
      int64_t key = partial;
      Chosen::finish(block_, kernel_.method, {&key}, target_of(team));
    }
  }

  // A block has no room for the digits of many teams, so there one thread starts again with digits of its own.
  [[nodiscard]] FUNDAL_DEVICE Value rounded_by_digits(int team, const RunningSum& sum) const {
    int64_t own[std::size_t{Chosen::kWords}];
    for (int k = 0; k < Chosen::kWords; ++k) own[k] = has_digits() ? shared_.words[k] : 0;
    const auto add = [&](double real) {
      add_to_words<Value>({own}, real, [](int64_t& word, int64_t amount) { word += amount; });
    };
    if (has_digits()) {
      for_nonzero(sum.levels, add);
    } else {
      read(team, 0, plan_.columns.count, 1, [&](const Slices& slices, int /*reached*/) { for_nonzero(slices, add); });
    }
    return rounded_words<Value>({own});
  }

  FUNDAL_DEVICE void empty_tally_if_last() const {
    std::uint32_t& arrivals = block_.tally(kernel_.tally).arrivals;
    for_threads(1, [&](int /*thread*/) { shared_.is_last = block_.arrives_last(&arrivals, plan_.shares); });
    block_.barrier();
    if (!shared_.is_last) return;

    const bool wants_words = kernel_.word_stride != 0;
    const ResultWords moved =
        wants_words ? ResultWords{reinterpret_cast<int64_t*>(target_of(0))} : ResultWords{shared_.words};
    for_threads(Chosen::kWords, [&](int k) {
      moved[k] = words_of(0)[k];
      words_of(0)[k] = Chosen::kWordOfNothing;
    });
    block_.barrier();
    for_threads(1, [&](int /*thread*/) {
      if (wants_words) {
        Chosen::carry(moved);
      } else {
        Chosen::finish(block_, kernel_.method, {shared_.words}, target_of(0));
      }
    });
  }

  const ReduceKernel& kernel_;
  const ReducePlan& plan_;
  const Block& block_;
  Shared& shared_;
  int teams_;
  int share_;
  int first_section_;
};

template <int kForm, class Block>
FUNDAL_DEVICE void ReduceKernel::run(const Block& block, int number) const {
  constexpr int kExtra = kForm - Method::kForms;
  constexpr int kMethod =
      kExtra < 0 ? kForm : static_cast<int>(Number::real32) + kExtra % 2 + kExtra / 2 * kNumberForms;
  ReducingBlock<MethodOfForm<kMethod>, (kExtra >= 0), Block>(*this, block, number).run();
}

}  // namespace fundal
