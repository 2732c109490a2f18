// The survey kernel: copies a program's positions into a list, and learns in the same pass all that checks need.
#pragma once

#include <type_traits>

#include "kernels/device_code.hpp"

namespace fundal {

// A rank-1 array of signed integers.
struct Integers {
  const std::byte* data;
  int64_t stride;
  int64_t count;
  int bytes;  // of each
};

// What a list holds: int32, or int64 if it is wide.
template <int kIsWide>
using PositionOf = std::conditional_t<kIsWide == 0, std::int32_t, int64_t>;

struct Survey {
  static constexpr int64_t kNone = INT64_MAX;

  int64_t largest = -1;
  int64_t first_bad = kNone;  // the first entry that is out of range
  bool falls = false;         // somewhere, from one entry to the next
  bool stalls = false;        // or stays the same

  FUNDAL_DEVICE void take_in(const Survey& other) {
    largest = other.largest > largest ? other.largest : largest;
    first_bad = smaller(first_bad, other.first_bad);
    falls = falls || other.falls;
    stalls = stalls || other.stalls;
  }
};

struct SurveyKernel {
  Integers values;         // of 4 or 8 bytes; `count` is that of the list
  const std::byte* picks;  // null, or a list of the values to take
  int64_t lowest;          // becomes position 0
  int64_t highest;
  bool is_wide;
  int threads;  // 1 on a CPU
  int64_t entries_per_block;
  std::byte* list;
  Survey* surveys;  // one for each block

  static constexpr int kForms = 4;
  [[nodiscard]] int form() const { return (values.bytes == 8 ? 2 : 0) + (is_wide ? 1 : 0); }
  [[nodiscard]] int blocks() const { return narrow<int>(ceil_div(values.count, entries_per_block)); }
  [[nodiscard]] int shared_bytes() const { return threads * static_cast<int>(sizeof(Survey)); }

  template <int kForm, class Block>
  FUNDAL_DEVICE void run(const Block& block, int number) const {
    auto* const found = reinterpret_cast<Survey*>(block.shared());
    block.each_thread(
        [&](int thread) {
          if (thread < threads)
            found[thread] = copy<PositionOf<kForm / 2>, PositionOf<kForm % 2>>(block, number, thread);
        },
        threads);
    for (int half = threads / 2; half > 0; half /= 2) {
      block.barrier();
      block.each_thread(
          [&](int thread) {
            if (thread < half) found[thread].take_in(found[thread + half]);
          },
          half);
    }
    block.each_thread(
        [&](int thread) {
          if (thread == 0) block.reach(surveys)[number] = found[0];
        },
        1);
  }

 private:
  template <class Value, class Position, class Block>
  FUNDAL_DEVICE Survey copy(const Block& block, int number, int thread) const {
    constexpr int kLoads = 4;
    const std::byte* const from = block.reach(values.data);
    const auto* const picked = reinterpret_cast<const Position*>(picks == nullptr ? picks : block.reach(picks));
    auto* const to = reinterpret_cast<Position*>(block.reach(list));
    const auto value_of = [from, picked, stride = values.stride](int64_t entry) {
      return load<Value>(from + (picked == nullptr ? entry : picked[entry]) * stride);
    };

    Survey survey;
    const int64_t end = smaller(values.count, (number + 1) * entries_per_block);
    for (int64_t first = number * entries_per_block + thread; first < end; first += int64_t{kLoads} * threads) {
      Value own[kLoads] = {};
      Value previous[kLoads] = {};
      FUNDAL_UNROLL
      for (int k = 0; k < kLoads; ++k) {
        const int64_t entry = first + int64_t{k} * threads;
        if (entry >= end) continue;
        own[k] = value_of(entry);
        previous[k] = entry > 0 ? value_of(entry - 1) : -1;
      }
      FUNDAL_UNROLL
      for (int k = 0; k < kLoads; ++k) {
        const int64_t entry = first + int64_t{k} * threads;
        if (entry >= end) continue;
        if (own[k] < lowest || own[k] > highest) {
          survey.first_bad = smaller(survey.first_bad, entry);
          continue;
        }
        const int64_t position = own[k] - lowest;
        to[entry] = static_cast<Position>(position);
        survey.largest = position > survey.largest ? position : survey.largest;
        survey.falls |= own[k] < previous[k];
        survey.stalls |= own[k] == previous[k];
      }
    }
    return survey;
  }
};

}  // namespace fundal
