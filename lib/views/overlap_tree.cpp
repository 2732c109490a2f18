#include "views/overlap_tree.hpp"

#include <algorithm>
#include <map>

#include "base/invariant.hpp"

namespace fundal {
namespace {

constexpr int kMostInLeaf = 32;

// Sizes come from one coarse series. So where items arrive in order, a node is rebuilt in the place of several below
// it.
int64_t size_to_rebuild_at(int64_t count_when_built) {
  constexpr int kRatio = 8;
  int64_t size = kMostInLeaf;
  while (size < 2 * count_when_built) size *= kRatio;
  return size;
}

// Enough to find the commonest strides, or the shadow in which items lie most thinly.
constexpr std::size_t kMostSampled = 32;

using Steps = std::array<Footprint::Step, FUNDAL_MAX_RANK>;

Footprint footprint_of_view(const View& view, Steps& steps) {
  Footprint footprint{address_of(view.data), element_size(view), {}};
  auto* end = steps.begin();
  for (int k = 0; k < view.rank; ++k) {
    if (view.extent[k] == 1 || view.stride[k] == 0) continue;
    if (view.stride[k] < 0) footprint.low += (view.extent[k] - 1) * view.stride[k];
    *end++ = {std::abs(view.stride[k]), view.extent[k]};
  }
  footprint.steps = {steps.begin(), end};
  if (!std::ranges::is_sorted(footprint.steps, {}, &Footprint::Step::stride)) {
    std::ranges::sort(steps.begin(), end, {}, &Footprint::Step::stride);
  }
  for (; !footprint.steps.empty() && footprint.steps[0].stride == footprint.run;
       footprint.steps = footprint.steps.subspan(1)) {
    footprint.run *= footprint.steps[0].extent;
  }
  return footprint;
}

template <class Shadows>
bool meet(const Shadows& a, const Shadows& b) {
  // GCC does not inline a pointer to the method.
  return std::ranges::equal(a, b, [](Span first, Span second) { return first.overlaps(second); });
}

template <class Shadows>
void widen(Shadows& whole, const Shadows& part) {
  for (std::size_t k = 0; k < whole.size(); ++k) {
    whole[k] = {std::min(whole[k].begin, part[k].begin), std::max(whole[k].end, part[k].end)};
  }
}

// The step from one sampled item to the next. It is odd, since lists often repeat themselves in twos.
std::size_t sampling_step(std::size_t count) { return count / kMostSampled | 1U; }

}  // namespace

void OverlapTree::insert(const View& view, Mark mark) {
  Steps steps;
  const Footprint footprint = footprint_of_view(view, steps);
  const Item item{shadows_of(footprint), footprint.run, narrow<std::uint32_t>(steps_.size()),
                  narrow<std::uint32_t>(footprint.steps.size()), mark};
  steps_.insert(steps_.end(), footprint.steps.begin(), footprint.steps.end());

  for (Node* node = &root_;;) {
    const bool is_leaf = !node->children[0];
    if (node->count == 0 || node->count >= (is_leaf ? kMostInLeaf : size_to_rebuild_at(node->count_when_built))) {
      rebuild(*node, item);
      return;
    }
    widen(node->shadows, item.shadows);
    node->highest = std::max(node->highest, mark.level);
    ++node->count;
    if (is_leaf) {
      node->items.push_back(item);
      return;
    }
    node = node->children[item.shadows[node->split_shadow].begin < node->split ? 0 : 1].get();
  }
}

OverlapTree::Mark OverlapTree::highest_overlapping(const View& view) const {
  Mark best;
  if (root_.count == 0) return best;
  Steps steps;
  const Footprint footprint = footprint_of_view(view, steps);
  search(root_, footprint, shadows_of(footprint), best);
  return best;
}

Footprint OverlapTree::footprint_of(const Item& item) const {
  return {item.shadows[0].begin, item.run, std::span(steps_).subspan(item.first_step, item.step_count)};
}

// A shadow that would wrap around is taken to cover the whole period.
OverlapTree::Shadows OverlapTree::shadows_of(const Footprint& footprint) const {
  const auto length_modulo = [&](int64_t period) {
    int64_t length = footprint.run;
    for (const auto [stride, extent] : footprint.steps) {
      if (stride < period || (stride > period && stride % period != 0)) length += (extent - 1) * stride;
    }
    return length;
  };
  Shadows shadows;
  shadows.fill({0, 1});
  shadows[0] = {footprint.low, footprint.low + length_modulo(INT64_MAX)};
  for (std::size_t k = 0; k < kPeriods && periods_[k] != 0; ++k) {
    const int64_t period = periods_[k];
    const int64_t remainder = (footprint.low - origin_) % period;
    const int64_t begin = remainder < 0 ? remainder + period : remainder;
    const int64_t end = begin + length_modulo(period);
    shadows[1 + k] = end <= period ? Span{begin, end} : Span{0, period};
  }
  return shadows;
}

void OverlapTree::choose_periods(std::span<Item> items) {
  std::map<int64_t, int> uses;
  for (std::size_t k = 0; k < items.size(); k += sampling_step(items.size())) {
    for (const Footprint::Step& step : footprint_of(items[k]).steps) ++uses[step.stride];
  }
  std::vector<std::pair<int64_t, int>> commonest(uses.begin(), uses.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& stride) { return stride.second; });
  commonest.resize(kPeriods);
  std::ranges::transform(commonest, periods_.begin(), [](const auto& stride) { return stride.first; });

  origin_ = std::ranges::min(items, {}, [](const Item& item) { return item.shadows[0].begin; }).shadows[0].begin;
  for (Item& item : items) item.shadows = shadows_of(footprint_of(item));
}

void OverlapTree::rebuild(Node& node, const Item& newcomer) {
  std::vector<Item> items;
  items.reserve(static_cast<std::size_t>(node.count) + 1);
  take_items(node, items);
  items.push_back(newcomer);
  if (&node == &root_) choose_periods(items);
  build(node, items);
}

void OverlapTree::take_items(Node& node, std::vector<Item>& items) {
  items.insert(items.end(), node.items.begin(), node.items.end());
  for (const std::unique_ptr<Node>& child : node.children) {
    if (child) take_items(*child, items);
  }
}

void OverlapTree::build(Node& node, std::span<Item> items) {
  const int count = narrow<int>(items.size());
  node = {items.front().shadows, 0, count, count};
  if (count <= kMostInLeaf) {
    node.items.reserve(kMostInLeaf);
    node.items.assign(items.begin(), items.end());
    for (const Item& item : items) {
      widen(node.shadows, item.shadows);
      node.highest = std::max(node.highest, item.mark.level);
    }
    return;
  }

  // Halve the items along the shadow in which they lie most thinly.
  std::array<double, 1 + kPeriods> crowding{};
  for (std::size_t number = 0; number < items.size(); number += sampling_step(items.size())) {
    widen(node.shadows, items[number].shadows);
    for (std::size_t k = 0; k < crowding.size(); ++k)
      crowding[k] += static_cast<double>(items[number].shadows[k].size());
  }
  for (std::size_t k = 0; k < crowding.size(); ++k) crowding[k] /= static_cast<double>(node.shadows[k].size());
  node.split_shadow = static_cast<std::size_t>(std::ranges::min_element(crowding) - crowding.begin());
  const auto begin_of = [along = node.split_shadow](const Item& item) { return item.shadows[along].begin; };
  const std::size_t half = items.size() / 2;
  std::ranges::nth_element(items, items.begin() + count / 2, {}, begin_of);
  node.split = begin_of(items[half]);

  for (std::size_t side = 0; side < 2; ++side) {
    Node& child = *(node.children[side] = std::make_unique<Node>());
    build(child, side == 0 ? items.first(half) : items.subspan(half));
    widen(node.shadows, child.shadows);
    node.highest = std::max(node.highest, child.highest);
  }
}

void OverlapTree::search(const Node& node, const Footprint& footprint, const Shadows& shadows, Mark& best) const {
  if (node.highest <= best.level || !meet(node.shadows, shadows)) return;
  if (node.children[0]) {
    const std::size_t higher = node.children[0]->highest < node.children[1]->highest ? 1 : 0;
    search(*node.children[higher], footprint, shadows, best);
    search(*node.children[1 - higher], footprint, shadows, best);
    return;
  }
  for (const Item& item : node.items) {
    if (item.mark.level <= best.level || !meet(item.shadows, shadows)) continue;
    if (overlap(footprint_of(item), footprint) != Overlap::no) best = item.mark;
  }
}

}  // namespace fundal
