// One pass of a stable radix sort of keys, each of which carries an entry.
//
// A pass orders the keys by one digit. The count kernel counts each block's digits, and the scan kernel turns the
// counts into places. The move kernel then orders each block's keys in shared memory, so that it can write them in long
// runs.
#pragma once

#include "kernels/lists/scan_kernel.hpp"
#include "kernels/lists/survey_kernel.hpp"

namespace fundal {

constexpr int kDigitBits = 4;
constexpr int kDigits = 1 << kDigitBits;

// As many as a Tally can count. An odd number also spreads the threads' keys over the banks.
constexpr int kKeysPerThread = 15;
constexpr int kKeysPerBlock = kKeysPerThread * kBlockThreads;

// How often one thread has seen each digit.
struct Tally {
  std::uint64_t nibbles = 0;

  FUNDAL_DEVICE void add(int digit) { nibbles += std::uint64_t{1} << 4 * digit; }
  [[nodiscard]] FUNDAL_DEVICE int of(int digit) const { return static_cast<int>(nibbles >> 4 * digit & 15U); }
};

struct SortPass {
  int64_t count;
  int shift;  // of the digit
  bool is_wide;
  const std::byte* keys;
  int64_t* places;  // a row for each digit, with a number for each block

  [[nodiscard]] FUNDAL_DEVICE int blocks() const { return static_cast<int>((count - 1) / kKeysPerBlock + 1); }
  [[nodiscard]] FUNDAL_DEVICE int keys_of(int block) const {
    return static_cast<int>(smaller<int64_t>(kKeysPerBlock, count - int64_t{block} * kKeysPerBlock));
  }

  template <class Position>
  [[nodiscard]] FUNDAL_DEVICE int digit_of(Position key) const {
    return static_cast<int>(key >> shift & (kDigits - 1));
  }
};

// Calls `use(place, value)` for a thread's share of `count` values, after loading them all.
template <class Position, class Use>
FUNDAL_DEVICE void for_share_of(const Position* values, int count, int thread, Use use) {
  Position loaded[kKeysPerThread] = {};
  FUNDAL_UNROLL
  for (int k = 0; k < kKeysPerThread; ++k) {
    if (thread + k * kBlockThreads < count) loaded[k] = values[thread + k * kBlockThreads];
  }
  FUNDAL_UNROLL
  for (int k = 0; k < kKeysPerThread; ++k) {
    if (thread + k * kBlockThreads < count) use(thread + k * kBlockThreads, loaded[k]);
  }
}

struct DigitCountKernel {
  SortPass pass;

  struct Shared {
    Tally tallies[kBlockThreads];
    std::uint32_t counts[kDigits];
  };

  static constexpr int kForms = 2;
  [[nodiscard]] int form() const { return pass.is_wide ? 1 : 0; }
  [[nodiscard]] int blocks() const { return pass.blocks(); }
  [[nodiscard]] static int shared_bytes() { return sizeof(Shared); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Position = PositionOf<kForm>;
    auto& shared = *reinterpret_cast<Shared*>(block.shared());
    const auto* const keys =
        reinterpret_cast<const Position*>(block.reach(pass.keys)) + int64_t{number} * kKeysPerBlock;
    const int count = pass.keys_of(number);
    const int threads = (smaller(count, kBlockThreads) + kDigits - 1) / kDigits * kDigits;

    block.each_thread(
        [&](int thread) {
          Tally tally;
          for_share_of(keys, count, thread, [&](int, Position key) { tally.add(pass.digit_of(key)); });
          shared.tallies[thread] = tally;
          if (thread < kDigits) shared.counts[thread] = 0;
        },
        threads);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          const int digit = thread % kDigits;
          int sum = 0;
          FUNDAL_UNROLL
          for (int k = 0; k < kDigits; ++k) sum += shared.tallies[thread - digit + k].of(digit);
          block.add_atomically(shared.counts[digit], static_cast<std::uint32_t>(sum));
        },
        threads);
    block.barrier();
    int64_t* const places = block.reach(pass.places);
    block.each_thread(
        [&](int digit) {
          if (digit < kDigits) places[int64_t{digit} * pass.blocks() + number] = shared.counts[digit];
        },
        kDigits);
  }
};

struct DigitMoveKernel {
  SortPass pass;
  const int64_t* totals;     // of each digit
  const std::byte* entries;  // null for 0, 1, 2, ...
  std::byte* sorted_keys;
  std::byte* sorted_entries;

  // A thread's share of the counters, which it moves in two accesses.
  struct alignas(kChunkBytes) Counters {
    std::uint16_t at[kDigits];
  };

  template <class Position>
  struct Shared {
    Counters counters[kBlockThreads];    // taken as one array: for digit 0 of each thread, then for digit 1, ...
    Position values[kKeysPerBlock];      // the keys, and later their entries
    std::uint16_t order[kKeysPerBlock];  // for each place in the sorted block: where its key was, and the digit
    int64_t offsets[kDigits];            // from a place in the sorted block to that in the result
    BlockScan<int> scan;
  };
  static_assert(sizeof(Shared<int64_t>) <= kMostSharedBytes);

  static constexpr int kForms = 2;
  [[nodiscard]] int form() const { return pass.is_wide ? 1 : 0; }
  [[nodiscard]] int blocks() const { return pass.blocks(); }
  [[nodiscard]] int shared_bytes() const {
    return static_cast<int>(pass.is_wide ? sizeof(Shared<int64_t>) : sizeof(Shared<std::int32_t>));
  }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Position = PositionOf<kForm>;
    auto& shared = *reinterpret_cast<Shared<Position>*>(block.shared());
    const int count = pass.keys_of(number);
    const int64_t first = int64_t{number} * kKeysPerBlock;

    const auto read = [&](const std::byte* list) {
      const Position* const from = reinterpret_cast<const Position*>(block.reach(list)) + first;
      const auto keep = [&](int place, Position value) { shared.values[place] = value; };
      block.each_thread([&](int thread) { for_share_of(from, count, thread, keep); }, count);
      block.barrier();
    };
    const auto write = [&](std::byte* list, bool is_read) {
      auto* const to = reinterpret_cast<Position*>(block.reach(list));
      const auto move = [&](int place, std::uint16_t source) {
        const int was = source / kDigits;
        to[shared.offsets[source % kDigits] + place] =
            is_read ? shared.values[was] : static_cast<Position>(first + was);
      };
      block.each_thread([&](int thread) { for_share_of(shared.order, count, thread, move); }, count);
    };

    read(pass.keys);
    find_order(block, shared, number);
    write(sorted_keys, true);
    if (entries != nullptr) {
      block.barrier();
      read(entries);
    }
    write(sorted_entries, entries != nullptr);
  }

 private:
  // Here each thread has neighbouring keys, which is what keeps equal digits in their order.
  template <class Block, class Position>
  FUNDAL_DEVICE void find_order(const Block& block, Shared<Position>& shared, int number) const {
    const int count = pass.keys_of(number);
    const int threads = (count + kKeysPerThread - 1) / kKeysPerThread;
    auto* const counters = reinterpret_cast<std::uint16_t*>(shared.counters);
    const auto for_own_keys = [&](int thread, auto use) {
      FUNDAL_UNROLL
      for (int k = 0; k < kKeysPerThread; ++k) {
        const int place = thread * kKeysPerThread + k;
        if (place < count) use(place, pass.digit_of(shared.values[place]));
      }
    };
    const auto each_busy_thread = [&](auto step) {
      block.each_thread(
          [&](int thread) {
            if (thread < threads) step(thread);
          },
          threads);
    };
    const auto keys_before = [&](int digit, int thread) {
      const int counter = digit * threads + thread;
      return shared.scan.before(counter / kDigits) + counters[counter];
    };

    each_busy_thread([&](int thread) {
      Tally tally;
      for_own_keys(thread, [&](int, int digit) { tally.add(digit); });
      FUNDAL_UNROLL
      for (int digit = 0; digit < kDigits; ++digit) {
        counters[digit * threads + thread] = static_cast<std::uint16_t>(tally.of(digit));
      }
    });
    block.barrier();
    each_busy_thread([&](int thread) {
      Counters own = shared.counters[thread];
      int sum = 0;
      FUNDAL_UNROLL
      for (std::uint16_t& counter : own.at) {
        const int keys = counter;
        counter = static_cast<std::uint16_t>(sum);
        sum += keys;
      }
      shared.counters[thread] = own;
      shared.scan.give(thread, sum);
    });
    shared.scan.add_up(block, threads);

    const int64_t* const places = block.reach(pass.places);
    const int64_t* const total_of = block.reach(totals);
    block.each_thread(
        [&](int digit) {
          if (digit >= kDigits) return;
          int64_t offset = places[int64_t{digit} * pass.blocks() + number] - keys_before(digit, 0);
          FUNDAL_UNROLL
          for (int lower = 0; lower < kDigits; ++lower) offset += lower < digit ? total_of[lower] : 0;
          shared.offsets[digit] = offset;
        },
        kDigits);
    each_busy_thread([&](int thread) {
      Tally seen;
      for_own_keys(thread, [&](int place, int digit) {
        shared.order[keys_before(digit, thread) + seen.of(digit)] = static_cast<std::uint16_t>(place * kDigits + digit);
        seen.add(digit);
      });
    });
    block.barrier();
  }
};

}  // namespace fundal
