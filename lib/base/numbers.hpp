// Sizes and addresses.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fundal {

using std::int64_t;

constexpr int64_t KiB = 1024;
constexpr int64_t MiB = 1024 * KiB;
constexpr int64_t GiB = 1024 * MiB;

constexpr int kCpuLineBytes = 64;
constexpr int64_t kCpuPageBytes = 4 * KiB;  // the smallest in use

// No size, stride or span may exceed this, so that sums of a few dozen of them cannot overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

// The greatest power of two that divides a number. Of several numbers ORed together, it divides them all.
constexpr int64_t lowest_bit(int64_t bits) { return bits & -bits; }

// Addresses of unrelated blocks can be compared and subtracted only as integers.
inline int64_t address_of(const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }

// The addresses from `begin` up to, but not including, `end`.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  static Span at(const void* pointer, int64_t bytes) { return {address_of(pointer), address_of(pointer) + bytes}; }

  [[nodiscard]] int64_t size() const { return end - begin; }
  [[nodiscard]] bool contains(int64_t address) const { return begin <= address && address < end; }
  [[nodiscard]] bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] bool overlaps(Span other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Span&) const = default;
};

inline std::byte* pointer_to(int64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace fundal
