// What lets the kernels be written once, for CUDA, HIP and the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>

#include "base/invariant.hpp"
#include "base/numbers.hpp"

// backend/gpu/vendor.hpp defines these first when it compiles for a GPU.
#ifndef FUNDAL_DEVICE
#define FUNDAL_DEVICE inline
#define FUNDAL_UNROLL
#define FUNDAL_KEEP_ROLLED
#define FUNDAL_FOR_CPU
#endif

namespace fundal {

constexpr int kBlockThreads = 256;

// Of a GPU's caches, and across the banks of its shared memory.
constexpr int kGpuLineBytes = 128;

// The unit that its memory is read and written in.
constexpr int kGpuSectorBytes = 32;

// What a block gets on every GPU without asking for more.
constexpr int kMostSharedBytes = 48 * KiB;

// Kernels index with 32 bits, so larger copies are cut into boxes first.
constexpr int64_t kMostBytesPerLaunch = 2 * GiB - MiB;

// The widest access that a thread can make.
struct alignas(16) Chunk {
  std::uint32_t parts[4];
};
constexpr int kChunkBytes = sizeof(Chunk);

// A word is the unit that a copy moves. A kernel that moves words has a form for each size.
using Words = std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Chunk>;
constexpr int kWordForms = std::tuple_size_v<Words>;

template <int kForm>
using WordOfForm = std::tuple_element_t<std::size_t{kForm}, Words>;

inline int form_of_word(int bytes) { return __builtin_ctz(static_cast<unsigned>(bytes)); }

// The types of enum Number, in its order.
using Numbers = std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t, float, double>;
constexpr int kNumberForms = std::tuple_size_v<Numbers>;

template <int kForm>
using NumberOfForm = std::tuple_element_t<std::size_t{kForm}, Numbers>;

// Calls `action` with a value of the type that has `size` bytes: 1, 2, 4, 8 or 16.
#define FUNDAL_WITH_WORD(size, action) \
  switch (size) {                      \
    case 1:                            \
      action(std::uint8_t{});          \
      break;                           \
    case 2:                            \
      action(std::uint16_t{});         \
      break;                           \
    case 4:                            \
      action(std::uint32_t{});         \
      break;                           \
    case 8:                            \
      action(std::uint64_t{});         \
      break;                           \
    default:                           \
      action(Chunk{});                 \
  }

// Division of numbers below 2^31 by a multiplication, as GPUs have no divider.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int64_t value) : value_(static_cast<std::uint32_t>(narrow<int>(value))), shift_(0) {
    while ((int64_t{1} << shift_) < value) ++shift_;
    multiplier_ = static_cast<std::uint32_t>((std::uint64_t{1} << (31 + shift_)) / value_ + 1);
  }

  [[nodiscard]] FUNDAL_DEVICE int value() const { return static_cast<int>(value_); }

  // Divides `number` and returns the remainder: the next digit of a mixed-radix index.
  FUNDAL_DEVICE int take_digit(int& number) const {
    const auto before = static_cast<std::uint32_t>(number);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{before * 2U} * multiplier_ >> 32U);
    const std::uint32_t quotient = high >> shift_;
    number = static_cast<int>(quotient);
    return static_cast<int>(before - quotient * value_);
  }

 private:
  std::uint32_t value_;
  std::uint32_t multiplier_;
  std::uint32_t shift_;
};

FUNDAL_DEVICE int low_bits(const void* address, int alignment) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) & static_cast<unsigned>(alignment - 1));
}

template <class Number>
FUNDAL_DEVICE Number smaller(Number a, Number b) {
  return a < b ? a : b;
}

// std::bit_cast, which not every GPU compiler has.
template <class To, class From>
FUNDAL_DEVICE To reinterpreted(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

template <class Word>
FUNDAL_DEVICE Word load(const std::byte* address) {
  return *reinterpret_cast<const Word*>(address);
}

template <class Word>
FUNDAL_DEVICE void store(std::byte* address, Word word) {
  *reinterpret_cast<Word*>(address) = word;
}

}  // namespace fundal
