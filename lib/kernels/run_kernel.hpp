// The run kernel: each thread works out its words' addresses and moves them straight across. It serves any copy, and is
// the fastest where both sides share long runs.
#pragma once

#include "kernels/copy_forms.hpp"

namespace fundal {

constexpr int kRunWordsPerThread = 4;
constexpr int kRunWordsPerBlock = kRunWordsPerThread * kBlockThreads;

struct RunAxis {
  int64_t dst_stride;
  int64_t src_stride;
  Divisor extent;
};

struct RunPlan {
  int form;
  int words;
  int blocks;
  int rank;
  RunAxis axes[kMaxAxes];
};

// Neighbouring threads take words that are neighbours on the `leading` side.
inline RunPlan plan_runs(const StridedCopy& copy, Side leading) {
  const StridedCopy plain = copy.stretched();
  const int word = plain.word_size();
  RunPlan plan{};
  plan.form = copy_form(word, copy.conversion);
  plan.words = narrow<int>(plain.bytes() / word);
  plan.blocks = narrow<int>(ceil_div(plan.words, kRunWordsPerBlock));
  const Axes axes = plain.word_axes(word);
  for (const int k : fastest_first(axes, leading)) {
    plan.axes[plan.rank++] = {axes[k].dst_stride, axes[k].src_stride, Divisor(axes[k].extent)};
  }
  return plan;
}

template <class Form>
FUNDAL_DEVICE void copy_runs(const RunPlan& plan, std::byte* dst, const std::byte* src, int block, int thread) {
  using Word = typename Form::Word;
  const int first = block * kRunWordsPerBlock + thread;
  int index[kRunWordsPerThread];
  int64_t dst_offset[kRunWordsPerThread] = {};
  int64_t src_offset[kRunWordsPerThread] = {};
  FUNDAL_UNROLL
  for (int w = 0; w < kRunWordsPerThread; ++w) index[w] = first + w * kBlockThreads;

  for (int k = 0; k < plan.rank; ++k) {
    const RunAxis axis = plan.axes[k];
    FUNDAL_UNROLL
    for (int w = 0; w < kRunWordsPerThread; ++w) {
      const int digit = axis.extent.take_digit(index[w]);
      dst_offset[w] += digit * axis.dst_stride;
      src_offset[w] += digit * axis.src_stride;
    }
  }

  // What is left of an index is zero unless it lies past the end. All loads go first, so that they fly together.
  Word words[kRunWordsPerThread] = {};
  FUNDAL_UNROLL
  for (int w = 0; w < kRunWordsPerThread; ++w) {
    if (index[w] == 0) words[w] = Form::template read<Word>(src + src_offset[w]);
  }
  FUNDAL_UNROLL
  for (int w = 0; w < kRunWordsPerThread; ++w) {
    if (index[w] == 0) Form::write(dst + dst_offset[w], words[w]);
  }
}

struct RunKernel {
  RunPlan plan;
  std::byte* dst;
  const std::byte* src;

  static constexpr int kForms = kCopyForms;
  [[nodiscard]] int form() const { return plan.form; }
  [[nodiscard]] int blocks() const { return plan.blocks; }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Form = CopyFormAt<kForm>;
    std::byte* const to = Form::planned_dst(block.reach(dst));
    const std::byte* const from = Form::planned_src(block.reach(src));
    block.each_thread([&](int thread) { copy_runs<Form>(plan, to, from, number, thread); },
                      plan.words - number * kRunWordsPerBlock);
  }
};

}  // namespace fundal
