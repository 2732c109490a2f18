#include "views/overlap_tree.hpp"

#include <algorithm>
#include <map>

#include "views/overlap.hpp"

namespace fundal {
namespace {

// The addresses of a view whose lowest is `lowest`, modulo the period. One that wraps around is taken to cover it all.
Span shadow(const View& view, int64_t lowest, int64_t period) {
  int64_t length = element_size(view);
  for (int k = 0; k < view.rank; ++k) {
    if (view.stride[k] % period != 0) length += (view.extent[k] - 1) * std::abs(view.stride[k]);
  }
  const int64_t begin = lowest % period;
  return begin + length <= period ? Span{begin, begin + length} : Span{0, period};
}

}  // namespace

OverlapTree::OverlapTree(std::vector<const View*> views) : views_(std::move(views)), nodes_(views_.size()) {
  nodes_.reserve(2 * views_.size());
  std::vector<std::size_t> order;
  for (std::size_t view = 0; view < views_.size(); ++view) {
    nodes_[view].shadows[0] = span_of(*views_[view]);
    if (!is_empty(*views_[view])) order.push_back(view);
  }
  const auto span = [&](std::size_t view) { return nodes_[view].shadows[0]; };
  std::ranges::sort(order, {}, [&](std::size_t view) { return span(view).begin; });

  // Each group of views whose spans hang together gets a tree, with the strides of its own array.
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    int64_t end = span(*first).end;
    for (; last != order.end() && span(*last).begin < end; ++last) end = std::max(end, span(*last).end);
    cast_shadows({first, last});
    build({first, last});
  }
}

void OverlapTree::cast_shadows(Numbers group) {
  std::map<int64_t, int64_t> uses;
  for (const std::size_t number : group) {
    const View& view = *views_[number];
    for (int k = 0; k < view.rank; ++k) {
      if (view.extent[k] > 1 && std::abs(view.stride[k]) > element_size(view)) ++uses[std::abs(view.stride[k])];
    }
  }
  std::vector<std::pair<int64_t, int64_t>> commonest(uses.begin(), uses.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& stride) { return stride.second; });

  const int64_t origin = nodes_[group.front()].shadows[0].begin;
  for (const std::size_t number : group) {
    Shadows& shadows = nodes_[number].shadows;
    for (std::size_t k = 1; k < kShadows; ++k) {
      shadows[k] = k <= commonest.size() ? shadow(*views_[number], shadows[0].begin - origin, commonest[k - 1].first)
                                         : Span{0, 1};
    }
  }
}

std::size_t OverlapTree::build(Numbers group) {
  if (group.size() == 1) return group.front();

  Node node{nodes_[group.front()].shadows};
  std::array<double, kShadows> lengths{};
  for (const std::size_t view : group) {
    for (std::size_t k = 0; k < kShadows; ++k) {
      const Span own = nodes_[view].shadows[k];
      node.shadows[k] = {std::min(node.shadows[k].begin, own.begin), std::max(node.shadows[k].end, own.end)};
      lengths[k] += static_cast<double>(own.size());
    }
  }
  // Halve the group along the shadow in which its views lie most thinly.
  std::array<double, kShadows> crowding{};
  for (std::size_t k = 0; k < kShadows; ++k) crowding[k] = lengths[k] / static_cast<double>(node.shadows[k].size());
  const auto along = static_cast<std::size_t>(std::ranges::min_element(crowding) - crowding.begin());
  const std::size_t half = group.size() / 2;
  std::ranges::nth_element(group, group.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](std::size_t view) { return nodes_[view].shadows[along].begin; });

  node.children = {build(group.first(half)), build(group.subspan(half))};
  for (const std::size_t child : node.children) nodes_[child].parent = nodes_.size();
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

void OverlapTree::mark(std::size_t view, int level) {
  if (is_empty(*views_[view])) return;
  for (std::size_t node = view; node != kNone && nodes_[node].highest < level; node = nodes_[node].parent) {
    nodes_[node].highest = level;
  }
}

int OverlapTree::highest_overlapping(std::size_t view) const {
  std::size_t root = view;
  while (nodes_[root].parent != kNone) root = nodes_[root].parent;
  return search(root, view, 0);
}

int OverlapTree::search(std::size_t node, std::size_t view, int best) const {
  const Node& here = nodes_[node];
  if (here.highest <= best) return best;
  if (!std::ranges::equal(here.shadows, nodes_[view].shadows, &Span::overlaps)) return best;
  if (node < views_.size()) {
    const auto cells = [&](std::size_t number) { return simplified(*views_[number], *views_[number]); };
    return overlap(cells(node), Side::dst, cells(view), Side::dst) == Overlap::no ? best : here.highest;
  }
  auto [higher, lower] = here.children;
  if (nodes_[higher].highest < nodes_[lower].highest) std::swap(higher, lower);
  return search(lower, view, search(higher, view, best));
}

}  // namespace fundal
