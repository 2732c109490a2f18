#include "objects/address_test.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <string>

namespace fundal {
namespace {

// Linux puts mappings, and the heap of a position-independent program, in the upper half of the address space, whose
// size depends on the processor. The C library's data is there too. Few numbers lie in one of those mappings.
Span high_addresses() {
  constexpr int64_t kUsualEnd = int64_t{1} << 48;
  const auto half = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(address_of(stderr))));
  return {std::clamp(half, 4 * GiB, kUsualEnd / 4), kUsualEnd};
}

std::vector<Span> read_mappings() {
  std::vector<Span> mappings;
  std::ifstream lines("/proc/self/maps");
  for (std::string line; std::getline(lines, line);) {
    char* rest = nullptr;
    const auto begin = static_cast<int64_t>(std::strtoull(line.c_str(), &rest, 16));
    const auto stop = static_cast<int64_t>(std::strtoull(rest + 1, nullptr, 16));
    if (begin > 0 && (high_addresses().contains(begin) || line.ends_with("[heap]"))) mappings.push_back({begin, stop});
  }
  return mappings;
}

// Another program's heap lies among everyday integers, so there only the start of a live block counts. glibc puts the
// block's size before it, and in the lowest bit of the next block's size says that it is live.
bool is_malloc_block(int64_t address, Span heap) {
  const auto size_before = [](int64_t block) {
    int64_t size = 0;
    std::memcpy(&size, pointer_to(block - 8), sizeof size);
    return size;
  };
  if (address % 16 != 0 || address == heap.begin) return false;
  const int64_t size = size_before(address) & ~int64_t{1};
  return size >= 32 && size % 16 == 0 && size < heap.end - address && size_before(address + size) % 16 == 1;
}

}  // namespace

bool AddressTest::operator()(int64_t word) {
  const bool is_high = high_addresses().contains(word);
  const int64_t heap_end = address_of(sbrk(0));
  const bool may_be_in_low_heap =
      heap_end < high_addresses().begin && word > 4 * MiB && word < heap_end && word % 16 == 0;
  if (!is_high && !may_be_in_low_heap) return false;

  if (!mappings_) mappings_ = read_mappings();
  const auto after = std::ranges::upper_bound(*mappings_, word, {}, &Span::end);
  if (after == mappings_->end() || !after->contains(word)) return false;
  return is_high || is_malloc_block(word, {after->begin, std::min(after->end, heap_end)});
}

}  // namespace fundal
