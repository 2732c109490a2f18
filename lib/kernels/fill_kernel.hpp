// The fill kernel: repeats a short pattern over a range without gaps, in aligned chunks whatever the pattern's size.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "kernels/device_code.hpp"

namespace fundal {

constexpr int kMostPatternChunks = 64;

struct FillPlan {
  int64_t bytes;
  int blocks;
  int head;     // bytes before the first aligned chunk
  int threads;  // of a block that work: whole periods, so that a thread always stores the same chunk
  int chunks_per_thread;
  Divisor period;

  // The repeated pattern from the first aligned chunk on. It is whole chunks long, and `period` counts them.
  Chunk chunks[kMostPatternChunks];
};

// Whether a FillPlan can hold the repeats of a pattern of this size.
inline bool fits_fill_plan(int64_t size) {
  return size <= int64_t{sizeof FillPlan::chunks} && std::lcm(size, kChunkBytes) <= int64_t{sizeof FillPlan::chunks};
}

inline FillPlan plan_fill(const std::byte* dst, int64_t bytes, std::span<const std::byte> pattern) {
  FillPlan plan{};
  plan.bytes = bytes;
  plan.head = static_cast<int>(std::min(bytes, -address_of(dst) & (kChunkBytes - 1)));
  const int period = static_cast<int>(std::lcm(std::ssize(pattern), kChunkBytes) / kChunkBytes);
  plan.period = Divisor(period);
  // An even count keeps each warp's stores in whole sectors.
  plan.threads = kBlockThreads - kBlockThreads % std::lcm(period, 2);
  // Threads that want different chunks of the plan get them one after another, which more stores must pay for.
  plan.chunks_per_thread = std::clamp(period, 4, 32);
  plan.blocks = narrow<int>(bytes / (int64_t{plan.threads} * plan.chunks_per_thread * kChunkBytes) + 1);

  const auto repeats = std::as_writable_bytes(std::span(plan.chunks));
  for (std::size_t k = 0; k < static_cast<std::size_t>(period) * kChunkBytes; ++k) {
    repeats[k] = pattern[(k + static_cast<std::size_t>(plan.head)) % pattern.size()];
  }
  return plan;
}

FUNDAL_DEVICE void fill_chunks(const FillPlan& plan, std::byte* dst, int block, int thread) {
  std::byte* const body = dst + plan.head;
  const int64_t chunks = (plan.bytes - plan.head) / kChunkBytes;
  if (thread < plan.threads) {
    int repeat = thread;
    const Chunk value = plan.chunks[plan.period.take_digit(repeat)];
    const int64_t first = int64_t{block} * plan.threads * plan.chunks_per_thread + thread;
    for (int w = 0; w < plan.chunks_per_thread; ++w) {
      const int64_t chunk = first + int64_t{w} * plan.threads;
      if (chunk < chunks) store(body + chunk * kChunkBytes, value);
    }
  }

  if (block == 0 && thread < kChunkBytes) {
    const auto* const repeats = reinterpret_cast<const std::byte*>(plan.chunks);
    const int period_bytes = plan.period.value() * kChunkBytes;
    if (thread < plan.head) dst[thread] = repeats[period_bytes - plan.head + thread];
    const int64_t tail = chunks * kChunkBytes + thread;
    if (plan.head + tail < plan.bytes) body[tail] = repeats[tail % period_bytes];
  }
}

struct FillKernel {
  FillPlan plan;
  std::byte* dst;

  static constexpr bool kStartsEarly = true;
  static constexpr int kForms = 1;
  [[nodiscard]] static int form() { return 0; }
  [[nodiscard]] int blocks() const { return plan.blocks; }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    std::byte* const to = block.reach(dst);
    block.await_earlier_work();
    block.each_thread([&](int thread) { fill_chunks(plan, to, number, thread); });
  }
};

}  // namespace fundal
