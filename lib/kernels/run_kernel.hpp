// The run kernel: each thread works out its words' addresses and moves them straight across. It serves any copy, and is
// the fastest where both sides share long runs.
#pragma once

#include "kernels/copy_forms.hpp"
#include "kernels/walk.hpp"

namespace fundal {

constexpr int kRunWordsPerThread = 4;
constexpr int kRunWordsPerBlock = kRunWordsPerThread * kBlockThreads;

struct RunPlan {
  int form;
  int words;
  int blocks;
  Walk walk;
};

// Neighbouring threads take words that are neighbours on the `leading` side.
inline RunPlan plan_runs(const StridedCopy& copy, Side leading) {
  const StridedCopy plain = copy.stretched();
  const int word = plain.word_size();
  const int words = narrow<int>(plain.bytes() / word);
  return {copy_form(word, copy.conversion), words, narrow<int>(ceil_div(words, kRunWordsPerBlock)),
          plan_walk(plain, word, leading)};
}

// Moves the words numbered `first`, `first + step` and so on, as far as the walk has them.
template <class Form, class Block>
FUNDAL_DEVICE void copy_words(const Block& block, const Walk& walk, std::byte* dst, const std::byte* src, int first,
                              int step) {
  using Word = typename Form::Word;
  WordPlaces<kRunWordsPerThread> places(first, step);
  places.follow(walk, 0, walk.rank);
  block.await_earlier_work();

  Word words[kRunWordsPerThread] = {};
  FUNDAL_UNROLL
  for (int w = 0; w < kRunWordsPerThread; ++w) {
    if (places.rest[w] == 0) words[w] = Form::template read<Word>(src + places.src[w]);
  }
  FUNDAL_UNROLL
  for (int w = 0; w < kRunWordsPerThread; ++w) {
    if (places.rest[w] == 0) Form::write(dst + places.dst[w], words[w]);
  }
}

struct RunKernel {
  RunPlan plan;
  std::byte* dst;
  const std::byte* src;

  static constexpr bool kStartsEarly = true;
  static constexpr int kForms = kCopyForms;
  [[nodiscard]] int form() const { return plan.form; }
  [[nodiscard]] int blocks() const { return plan.blocks; }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Form = CopyFormAt<kForm>;
    std::byte* const to = Form::planned_dst(block.reach(dst));
    const std::byte* const from = Form::planned_src(block.reach(src));
    const int first = number * kRunWordsPerBlock;
    block.each_thread([&](int thread) { copy_words<Form>(block, plan.walk, to, from, first + thread, kBlockThreads); },
                      plan.words - first);
  }
};

}  // namespace fundal
