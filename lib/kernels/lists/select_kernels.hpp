// Selecting: the list of the entries that pass a test, in rising order.
//
// The mark kernel keeps a bit for each entry and a count for each block. Once the counts have been scanned, the length
// of the list is known, and the listing kernel writes it from the bits alone.
#pragma once

#include "kernels/lists/scan_kernel.hpp"
#include "kernels/lists/survey_kernel.hpp"

namespace fundal {

constexpr int kMarksPerWord = 32;
constexpr int kMarksPerBlock = kMarksPerWord * kBlockThreads;

FUNDAL_DEVICE int count_marks(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

// Passed by the values from `lowest` up that equal `special`, or else by those that do not.
struct ValueTest {
  int64_t lowest;
  int64_t special;
  bool wants_special;
};

struct Marks {
  int64_t entries;
  std::uint32_t* words;
  int64_t* counts;  // for each block

  [[nodiscard]] int blocks() const { return narrow<int>(ceil_div(entries, kMarksPerBlock)); }
  [[nodiscard]] FUNDAL_DEVICE int entries_of(int block) const {
    return static_cast<int>(smaller<int64_t>(kMarksPerBlock, entries - int64_t{block} * kMarksPerBlock));
  }
};

struct MarkKernel {
  Integers values;
  ValueTest test;
  bool finds_changes;  // instead marks each value that differs from the one before, and one more entry after the last
  Marks marks;

  struct Shared {
    std::uint8_t passed[kMarksPerBlock];
    std::uint32_t count;
  };

  // Each size of value, and then the two widths of list for finding changes.
  static constexpr int kForms = 6;
  [[nodiscard]] int form() const { return form_of_word(values.bytes) + (finds_changes ? 2 : 0); }
  [[nodiscard]] int blocks() const { return marks.blocks(); }
  [[nodiscard]] static int shared_bytes() { return sizeof(Shared); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    constexpr bool kFindsChanges = kForm >= 4;
    using Value = NumberOfForm<kFindsChanges ? kForm - 2 : kForm>;
    auto& shared = *reinterpret_cast<Shared*>(block.shared());
    const std::byte* const from = block.reach(values.data);
    const int entries = marks.entries_of(number);
    const int words = (entries + kMarksPerWord - 1) / kMarksPerWord;

    // Neighbouring threads read neighbouring values.
    block.each_thread(
        [&](int thread) {
          if (thread == 0) shared.count = 0;
          const int64_t first = int64_t{number} * kMarksPerBlock + thread;
          for (int done = 0; thread + done < words * kMarksPerWord; done += kLoads * kBlockThreads) {
            test_some<Value, kFindsChanges>(from, first + done, shared.passed + thread + done);
          }
        },
        words * kMarksPerWord);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread >= words) return;
          const std::uint32_t word = packed(shared.passed + thread * kMarksPerWord);
          block.reach(marks.words)[int64_t{number} * kBlockThreads + thread] = word;
          block.add_atomically(shared.count, static_cast<std::uint32_t>(count_marks(word)));
        },
        words);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          if (thread == 0) block.reach(marks.counts)[number] = shared.count;
        },
        1);
  }

 private:
  static constexpr int kLoads = 8;

  template <class Value, bool kFindsChanges>
  FUNDAL_DEVICE void test_some(const std::byte* from, int64_t first, std::uint8_t* passed) const {
    Value own[kLoads] = {};
    [[maybe_unused]] Value previous[kLoads] = {};
    FUNDAL_UNROLL
    for (int k = 0; k < kLoads; ++k) {
      const int64_t entry = first + k * kBlockThreads;
      if (entry >= values.count) continue;
      own[k] = load<Value>(from + entry * values.stride);
      if constexpr (kFindsChanges) previous[k] = entry > 0 ? load<Value>(from + (entry - 1) * values.stride) : -1;
    }
    FUNDAL_UNROLL
    for (int k = 0; k < kLoads; ++k) {
      const int64_t entry = first + k * kBlockThreads;
      if constexpr (kFindsChanges) {
        passed[k * kBlockThreads] = own[k] != previous[k] || entry == values.count;
      } else {
        passed[k * kBlockThreads] =
            entry < values.count && own[k] >= test.lowest && (own[k] == test.special) == test.wants_special;
      }
    }
  }

  FUNDAL_DEVICE static std::uint32_t packed(const std::uint8_t* passed) {
    std::uint32_t word = 0;
    FUNDAL_UNROLL
    for (int first = 0; first < kMarksPerWord; first += kChunkBytes) {
      const auto chunk = load<Chunk>(reinterpret_cast<const std::byte*>(passed + first));
      // The product brings the lowest bits of four bytes together in its top byte.
      FUNDAL_UNROLL
      for (int k = 0; k < 4; ++k) word |= chunk.parts[k] * 0x01020408U >> 24U << (first + 4 * k);
    }
    return word;
  }
};

struct ListingKernel {
  Marks marks;     // with the counts scanned
  int64_t length;  // of the list
  bool is_wide;
  std::byte* list;
  int64_t* last;  // receives the list's last entry; may be null

  struct alignas(8) MarkedWord {
    std::uint32_t word;
    int before;
  };
  struct Shared {
    MarkedWord words[kBlockThreads];
    BlockScan<int> scan;
  };

  static constexpr int kForms = 2;
  [[nodiscard]] int form() const { return is_wide ? 1 : 0; }
  [[nodiscard]] int blocks() const { return marks.blocks(); }
  [[nodiscard]] static int shared_bytes() { return sizeof(Shared); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Position = PositionOf<kForm>;
    auto& shared = *reinterpret_cast<Shared*>(block.shared());
    const int entries = marks.entries_of(number);
    const int words = (entries + kMarksPerWord - 1) / kMarksPerWord;
    const int64_t earlier = block.reach(marks.counts)[number];
    const int64_t first = int64_t{number} * kMarksPerBlock;
    Position* const to = reinterpret_cast<Position*>(block.reach(list)) + earlier;

    block.each_thread(
        [&](int thread) {
          if (thread >= words) return;
          shared.words[thread].word = block.reach(marks.words)[int64_t{number} * kBlockThreads + thread];
          shared.scan.give(thread, count_marks(shared.words[thread].word));
        },
        words);
    shared.scan.add_up(block, words);
    block.each_thread(
        [&](int thread) {
          if (thread >= words) return;
          MarkedWord& own = shared.words[thread];
          own.before = shared.scan.before(thread);
          if (last == nullptr || own.word == 0 || earlier + own.before + count_marks(own.word) != length) return;
          int highest = kMarksPerWord - 1;
          while (own.word >> highest == 0) --highest;
          *block.reach(last) = first + thread * kMarksPerWord + highest;
        },
        words);
    block.barrier();
    block.each_thread(
        [&](int thread) {
          const std::uint32_t bit = 1U << thread % kMarksPerWord;
          for (int word = thread / kMarksPerWord; word < words; word += kBlockThreads / kMarksPerWord) {
            const MarkedWord marked = shared.words[word];
            if ((marked.word & bit) == 0) continue;
            to[marked.before + count_marks(marked.word & (bit - 1))] =
                static_cast<Position>(first + word * kMarksPerWord + thread % kMarksPerWord);
          }
        },
        entries);
  }
};

// For sorted positions whose groups' starts are known: the position of each group, and its last entry.
struct GroupEndsKernel {
  int64_t groups;
  bool is_wide;
  const std::byte* starts;
  const std::byte* positions;
  const std::byte* entries;  // null for 0, 1, 2, ...
  std::byte* targets;
  std::byte* last_entries;

  static constexpr int kForms = 2;
  [[nodiscard]] int form() const { return is_wide ? 1 : 0; }
  [[nodiscard]] int blocks() const { return narrow<int>(ceil_div(groups, kBlockThreads)); }
  [[nodiscard]] static int shared_bytes() { return 0; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    using Position = PositionOf<kForm>;
    const auto reach = [&](const std::byte* list) {
      return reinterpret_cast<const Position*>(list == nullptr ? list : block.reach(list));
    };
    const Position* const start_of = reach(starts);
    const Position* const position_of = reach(positions);
    const Position* const entry_of = reach(entries);
    auto* const target_of = reinterpret_cast<Position*>(block.reach(targets));
    auto* const last_of = reinterpret_cast<Position*>(block.reach(last_entries));
    const int64_t first = int64_t{number} * kBlockThreads;
    const auto busy = static_cast<int>(smaller<int64_t>(kBlockThreads, groups - first));
    block.each_thread(
        [&](int thread) {
          if (thread >= busy) return;
          const Position end = start_of[first + thread + 1] - 1;
          const Position entry = entry_of == nullptr ? end : entry_of[end];
          target_of[first + thread] = position_of[end];
          last_of[first + thread] = entry;
        },
        busy);
  }
};

}  // namespace fundal
