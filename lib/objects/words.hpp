// Searching the program's structs for pointers.
#pragma once

#include <cstring>

#include "base/numbers.hpp"

namespace fundal {

constexpr int64_t kPointerBytes = sizeof(void*);

inline int64_t word_at(const std::byte* address) {
  int64_t word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

// Calls `visit(site, value)` for each aligned word, whose site is its own address.
template <class Visit>
void for_each_word(Span span, Visit visit) {
  for (int64_t site = round_up(span.begin, kPointerBytes); site + kPointerBytes <= span.end; site += kPointerBytes) {
    visit(site, word_at(pointer_to(site)));
  }
}

}  // namespace fundal
