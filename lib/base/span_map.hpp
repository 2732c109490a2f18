// Disjoint address ranges, each with a value, found by any address inside.
#pragma once

#include <iterator>
#include <map>
#include <memory_resource>
#include <optional>

#include "base/numbers.hpp"

namespace fundal {

template <class Value>
class SpanMap {
 public:
  struct Entry {
    Span span;
    Value value;
  };

  Entry& insert(Span span, Value value) {
    return entries_.try_emplace(span.begin, Entry{span, std::move(value)}).first->second;
  }

  void erase(int64_t begin) { entries_.erase(begin); }

  // Removes and returns the value of the entry that starts at `begin`, if it passes the test.
  template <class Test>
  std::optional<Value> extract_if(int64_t begin, Test test) {
    const auto found = entries_.find(begin);
    if (found == entries_.end() || !test(found->second.value)) return std::nullopt;
    std::optional<Value> value(std::move(found->second.value));
    entries_.erase(found);
    return value;
  }

  // The highest entry that shares an address with `span`, or null.
  Entry* overlapping(Span span) {
    const auto after = entries_.lower_bound(span.end);
    if (after == entries_.begin()) return nullptr;
    Entry& entry = std::prev(after)->second;
    return entry.span.end > span.begin ? &entry : nullptr;
  }

  Entry* containing(int64_t address) { return overlapping({address, address + 1}); }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  std::pmr::unsynchronized_pool_resource nodes_;
  std::pmr::map<int64_t, Entry> entries_{&nodes_};
};

}  // namespace fundal
