// The totals kernel: what happens to results that lie in memory as words, before and after they are added to.
#pragma once

#include "kernels/reduce/words.hpp"
#include "kernels/walk.hpp"

namespace fundal {

// Where a kernel tells the host that a sum of integers does not fit.
struct Alarm {
  int64_t* word = nullptr;  // may be null if every sum fits
  int64_t cause = 0;        // what it writes there, which is not 0
};

// What is worked out, of which numbers.
struct Method {
  Number number;
  Goal goal;
  Alarm alarm = {};

  static constexpr int kForms = 2 * kNumberForms;
  [[nodiscard]] bool adds() const { return goal == Goal::total; }
  [[nodiscard]] int form() const { return static_cast<int>(number) + (adds() ? kNumberForms : 0); }
};

// The same as constants, for a form of a kernel.
template <int kForm>
struct MethodOfForm {
  using Value = NumberOfForm<kForm % kNumberForms>;
  static constexpr bool kAdds = kForm >= kNumberForms;
  static constexpr bool kAddsReals = kAdds && !std::is_integral_v<Value>;
  static constexpr int kWords = kAdds ? kSumWords<Value> : 1;
  static constexpr int64_t kWordOfNothing = kAdds ? 0 : std::numeric_limits<int64_t>::min();

  FUNDAL_DEVICE static void carry(ResultWords words) {
    if constexpr (kAdds) carry_digits<Value>(words);
  }

  template <class Block>
  FUNDAL_DEVICE static void finish(const Block& block, const Method& method, ResultWords words, std::byte* result) {
    if constexpr (kAddsReals) {
      store(result, rounded_words<Value>(words));
    } else if constexpr (kAdds) {
      const int64_t middle = words[1] + (words[0] >> kSumDigitBits);
      const int64_t beyond = (kWords > 2 ? words[kWords - 1] : 0) + (middle >> kSumDigitBits);
      const int64_t sum = middle << kSumDigitBits | (words[0] & kSumDigitMask);
      if (beyond == (sum < 0 ? -1 : 0)) {
        store(result, sum);
      } else {
        *block.reach(method.alarm.word) = method.alarm.cause;
      }
    } else {
      store(result, Keys<Value>(method.goal, false).value_of(words[0]));
    }
  }
};

struct TotalsKernel {
  enum class Step { clear, carry, finish };

  Step step;
  Method method;
  int count;  // of results
  int64_t* words;
  Walk walk;  // to finish: its destination side leads from a result's number to its place
  std::byte* results;

  // A thread has many words to read, so few work in a block, and many blocks at once.
  static constexpr int kThreads = 64;

  static constexpr int kForms = Method::kForms;
  [[nodiscard]] int form() const { return method.form(); }
  [[nodiscard]] int blocks() const { return narrow<int>(ceil_div(count, kThreads)); }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Chosen = MethodOfForm<kForm>;
    int64_t* const all_words = block.reach(words);
    const int threads = smaller(int{kThreads}, count - number * kThreads);
    block.each_thread(
        [&](int thread) {
          if (thread >= threads) return;
          const int result = number * kThreads + thread;
          const ResultWords own{all_words + result, count};
          if (step == Step::clear) {
            for (int k = 0; k < Chosen::kWords; ++k) own[k] = Chosen::kWordOfNothing;
          } else if (step == Step::carry) {
            Chosen::carry(own);
          } else {
            WordPlaces<1> place(result, 0);
            place.follow(walk, 0, walk.rank);
            Chosen::finish(block, method, own, block.reach(results) + place.dst[0]);
          }
        },
        threads);
  }
};

}  // namespace fundal
