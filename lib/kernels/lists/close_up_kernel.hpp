// The close-up kernel: a gather by rising positions from an array into its own beginning, with no temporary.
//
// The items' words are numbered in order, and cut into tiles. A block reads the words that will make up one tile, and
// reports how far into the array it has passed. It writes its tile once all that lay there has been passed. Items only
// move down, so it waits for none but earlier tiles, and those have begun, because blocks take their tiles by ticket.
#pragma once

#include "kernels/lists/survey_kernel.hpp"

namespace fundal {

struct CloseUpKernel {
  static constexpr int kWordsPerThread = 8;
  static constexpr int kTileWords = kWordsPerThread * kBlockThreads;

  std::byte* array;
  int word_bytes;
  Divisor item_words;  // which lie side by side
  int64_t item_stride;
  int64_t items;  // that remain
  int columns;    // each is closed up by itself
  int64_t column_stride;
  int tiles;                      // of a column
  const std::int32_t* positions;  // each above the one before
  std::uint32_t* counters;        // zeros: the next ticket, and then for each tile how many of its words are passed

  static constexpr int kForms = kWordForms;
  [[nodiscard]] int form() const { return form_of_word(word_bytes); }
  [[nodiscard]] int blocks() const { return columns * tiles; }
  [[nodiscard]] int shared_bytes() const { return kChunkBytes + kTileWords * word_bytes; }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int /*number*/) const {
    using Word = WordOfForm<kForm>;
    auto& ticket = *reinterpret_cast<std::uint32_t*>(block.shared());
    auto* const held = reinterpret_cast<Word*>(block.shared() + kChunkBytes);
    std::uint32_t* const next_ticket = block.reach(counters);
    const auto first_thread = [&](auto step) {
      block.each_thread(
          [&](int thread) {
            if (thread == 0) step();
          },
          1);
      block.barrier();
    };

    first_thread([&] { ticket = block.add_in_memory(next_ticket, std::uint32_t{1}); });
    const int column = static_cast<int>(ticket) / tiles;
    const int tile = static_cast<int>(ticket) % tiles;
    std::byte* const base = block.reach(array) + column * column_stride;
    std::uint32_t* const passed = next_ticket + 1 + int64_t{column} * tiles;
    const std::int32_t* const position_of = block.reach(positions);

    const int64_t first_word = int64_t{tile} * kTileWords;
    const int64_t first_item = first_word / item_words.value();
    const auto first_part = static_cast<int>(first_word - first_item * item_words.value());
    const auto words = static_cast<int>(smaller<int64_t>(kTileWords, items * item_words.value() - first_word));
    const auto place_of = [&](int word) {
      int item = first_part + word;
      const int part = item_words.take_digit(item);
      return Place{first_item + item, part};
    };
    const auto address = [&](int64_t item, int part) { return base + item * item_stride + part * int{sizeof(Word)}; };

    block.each_thread(
        [&](int thread) {
          Word loaded[kWordsPerThread] = {};
          FUNDAL_UNROLL
          for (int k = 0; k < kWordsPerThread; ++k) {
            const Place place = place_of(smaller(thread + k * kBlockThreads, words - 1));
            loaded[k] = load<Word>(address(position_of[place.item], place.part));
          }
          FUNDAL_UNROLL
          for (int k = 0; k < kWordsPerThread; ++k) held[thread + k * kBlockThreads] = loaded[k];
        },
        words);
    const auto source_of = [&](int word) {
      const Place place = place_of(word);
      return int64_t{position_of[place.item]} * item_words.value() + place.part;
    };
    const int64_t all_tiles = int64_t{tiles} * kTileWords;
    const int64_t begin = tile == 0 ? 0 : source_of(0);
    const int64_t end = tile == tiles - 1 ? all_tiles : smaller(all_tiles, source_of(kTileWords));
    block.barrier();
    block.each_thread([&](int thread) {
      for (int64_t other = begin / kTileWords + thread; other * kTileWords < end; other += kBlockThreads) {
        const int64_t from = other * kTileWords < begin ? begin : other * kTileWords;
        const int64_t to = smaller(end, (other + 1) * kTileWords);
        if (from < to) block.add_in_memory(passed + other, static_cast<std::uint32_t>(to - from));
      }
    });
    block.barrier();
    first_thread([&] { block.wait_for_value(passed + tile, kTileWords); });
    block.each_thread(
        [&](int thread) {
          FUNDAL_UNROLL
          for (int k = 0; k < kWordsPerThread; ++k) {
            const int word = thread + k * kBlockThreads;
            const Place place = place_of(word);
            if (word < words) store(address(place.item, place.part), held[word]);
          }
        },
        words);
  }

 private:
  struct Place {
    int64_t item;
    int part;
  };
};

}  // namespace fundal
