#include "kernels/cpu/cpu_blocks.hpp"

#include <vector>

#include "kernels/kernel_list.hpp"
#include "system/default_floats.hpp"

namespace fundal {
namespace {

constexpr int kBlocksPerTicket = 16;  // about 256 KiB, which is worth waking a thread for

// What kernel_list.hpp promises a body.
class CpuBlock {
 public:
  CpuBlock(int shared_bytes, const Translate* translate)
      : memory_(static_cast<std::size_t>(ceil_div(shared_bytes, kChunkBytes)), kUndefined),
        shared_(reinterpret_cast<std::byte*>(memory_.data())),
        translate_(translate) {
    FUNDAL_ASSERT(shared_bytes <= kMostSharedBytes);
  }

  template <class Step>
  static void each_thread(Step step, int busy = kBlockThreads) {
    for (int thread = 0; thread < std::min(busy, kBlockThreads); ++thread) step(thread);
  }

  static void await_earlier_work() {}
  static void barrier() {}
  static std::uint32_t add_atomically(std::uint32_t& word, std::uint32_t value) {
    return std::exchange(word, word + value);
  }

  template <class Bits>
  static Bits add_in_memory(Bits* address, Bits value) {
    return __atomic_fetch_add(address, value, __ATOMIC_ACQ_REL);
  }

  template <class Bits>
  static Bits swap_if_equal(Bits* address, Bits expected, Bits value) {
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
  }

  static void wait_for_value(const std::uint32_t* address, std::uint32_t value) {
    while (__atomic_load_n(address, __ATOMIC_ACQUIRE) != value) std::this_thread::yield();
  }

  static void raise_in_memory(int64_t* address, int64_t value) {
    const std::atomic_ref word(*address);
    int64_t seen = word;
    while (seen < value && !word.compare_exchange_weak(seen, value)) {
    }
  }

  static bool arrives_last(std::uint32_t* arrivals, int blocks) {
    const std::atomic_ref count(*arrivals);
    if (++count != static_cast<std::uint32_t>(blocks)) return false;
    count = 0;
    return true;
  }

  static ResultTally& tally(int number) {
    static constinit std::array<ResultTally, kTallies> tallies;
    return tallies.at(static_cast<std::size_t>(number));
  }

  [[nodiscard]] std::byte* shared() const { return shared_; }

  template <class Value>
  Value* reach(Value* address) const {
    return translate_ == nullptr ? address : reinterpret_cast<Value*>((*translate_)(address));
  }

  static void fetch_chunk(std::byte* to, const std::byte* from) { std::memcpy(to, from, kChunkBytes); }
  static void wait_for_chunks() {}
  static void prefetch(const std::byte* /*address*/) {}

 private:
  // Not zeros, which would hide a body that forgets to clear something.
  static constexpr Chunk kUndefined{{0xA5A5A5A5, 0xA5A5A5A5, 0xA5A5A5A5, 0xA5A5A5A5}};

  std::vector<Chunk> memory_;
  std::byte* shared_;
  const Translate* translate_;
};

int block_count(const Kernel& kernel) {
  return std::visit([](const auto& chosen) { return chosen.blocks(); }, kernel.chosen);
}

void run_blocks(const Kernel& kernel, Tickets& tickets, const Translate* translate) {
  const DefaultFloats floats;
  with_form(kernel, [&](const auto& chosen, auto form) {
    const CpuBlock block(chosen.shared_bytes(), translate);
    while (const std::optional<int64_t> ticket = tickets.take()) {
      const int first = static_cast<int>(*ticket) * kBlocksPerTicket;
      const int count = std::min(kBlocksPerTicket, chosen.blocks() - first);
      for (int k = 0; k < count; ++k) chosen.template run<form>(block, first + k);
    }
  });
}

}  // namespace

void run_on_cpu(const Kernel& kernel, Workers& workers) {
  const int64_t count = ceil_div(block_count(kernel), kBlocksPerTicket);
  Tickets tickets(count);
  workers.share(count, [&] { run_blocks(kernel, tickets, nullptr); });
}

void emulate(const Kernel& kernel, const Translate& translate) {
  Tickets tickets(ceil_div(block_count(kernel), kBlocksPerTicket));
  run_blocks(kernel, tickets, &translate);
}

}  // namespace fundal
