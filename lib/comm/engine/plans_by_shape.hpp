// The plans of arrays that are named anew at each call.
#pragma once

#include "base/bounded_map.hpp"
#include "comm/engine/plan.hpp"

namespace fundal::mpi {

struct HashOfWords {
  std::size_t operator()(const Words& words) const {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int64_t)});
  }
};

// A key has all that the plans depend on.
struct PlansByShape : BoundedMap<Words, std::shared_ptr<const Phases>, HashOfWords> {
  // Each takes some tens of kilobytes.
  PlansByShape() : BoundedMap(256) {}
};

// Adds what a stand-in for the array has.
inline void append_layout(Words& key, const Operand& array) {
  const View& view = array.view;
  key.insert(key.end(),
             {static_cast<int>(array.place().space), array.place().device, array.endpoint.partly_pinned ? 1 : 0,
              Bindings::misalignment(view.data), array.type, element_size(view), view.rank});
  append(key, extents(view));
  append(key, std::span(view.stride, extents(view).size()));
}

// The phases of patterns whose receives are in the order of their sends.
inline std::shared_ptr<const Phases> phases_of(Comm& comm, std::vector<Pattern> patterns) {
  const auto phases = std::make_shared<Phases>();
  for (Pattern& pattern : patterns) {
    Layout layout = Layout::in_order(pattern, comm.rank());
    phases->push_back(std::make_unique<Plan>(comm, std::move(pattern), std::move(layout)));
  }
  return phases;
}

}  // namespace fundal::mpi
