// Disjoint address ranges, each with a value, found by any address inside.
#pragma once

#include <iterator>
#include <map>
#include <optional>

#include "base/node_store.hpp"
#include "base/numbers.hpp"

namespace fundal {

template <class Value>
class SpanMap {
 public:
  struct Entry {
    Span span;
    Value value;

    template <class From>
    Entry(Span where, From&& what) : span(where), value(std::forward<From>(what)) {}
  };

  template <class From = Value>
  Entry& insert(Span span, From&& value) {
    latest_ = entries_.try_emplace(latest_, span.begin, span, std::forward<From>(value));
    return latest_->second;
  }

  void erase(int64_t begin) {
    extract_if(begin, [](const Value& /*any*/) { return true; });
  }

  // Removes and returns the value of the entry that starts at `begin`, if it passes the test.
  template <class Test>
  std::optional<Value> extract_if(int64_t begin, Test test) {
    const auto found = latest_ != entries_.end() && latest_->first == begin ? latest_ : entries_.find(begin);
    if (found == entries_.end() || !test(found->second.value)) return std::nullopt;
    std::optional<Value> value(std::move(found->second.value));
    latest_ = entries_.erase(found);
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
  using Entries = std::pmr::map<int64_t, Entry>;
  static_assert(sizeof(Entry) <= NodeStore::kLargestValue && alignof(Entry) <= alignof(std::max_align_t));

  NodeStore nodes_;
  Entries entries_{&nodes_};

  // Where the last change was. A pool hands out neighbouring blocks, so the next rarely needs a search.
  typename Entries::iterator latest_ = entries_.end();
};

}  // namespace fundal
