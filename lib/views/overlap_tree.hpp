// Finds which of very many views overlap a given one, without comparing every pair.
//
// Views that overlap also do so in each "shadow": their range of addresses, and those addresses modulo a stride, which
// tells sections of one array apart by an index other than the last. A tree of bounding boxes searches the shadows. A
// branch is built again whenever it has grown severalfold, which keeps the tree shallow in whatever order views come.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "views/overlap.hpp"

namespace fundal {

class OverlapTree {
 public:
  struct Mark {
    int level = 0;  // positive, or 0 for none
    int number = 0;
  };

  // The views are not empty.
  void insert(const View& view, Mark mark);

  // The mark of the highest level among the views that share a byte with this one, or might.
  [[nodiscard]] Mark highest_overlapping(const View& view) const;

 private:
  static constexpr std::size_t kPeriods = 4;
  using Shadows = std::array<Span, 1 + kPeriods>;

  struct Item {
    Shadows shadows;
    int64_t run;
    std::uint32_t first_step;
    std::uint32_t step_count;
    Mark mark;
  };

  struct Node {
    Shadows shadows;
    int highest = 0;
    int count = 0;
    int count_when_built = 0;
    std::size_t split_shadow = 0;  // items that begin below `split` in that shadow go to the first child
    int64_t split = 0;
    std::array<std::unique_ptr<Node>, 2> children = {};
    std::vector<Item> items = {};  // of a leaf
  };

  [[nodiscard]] Footprint footprint_of(const Item& item) const;
  [[nodiscard]] Shadows shadows_of(const Footprint& footprint) const;
  void choose_periods(std::span<Item> items);
  void rebuild(Node& node, const Item& newcomer);
  static void take_items(Node& node, std::vector<Item>& items);
  static void build(Node& node, std::span<Item> items);
  void search(const Node& node, const Footprint& footprint, const Shadows& shadows, Mark& best) const;

  Node root_{};
  std::vector<Footprint::Step> steps_;       // of all items
  std::array<int64_t, kPeriods> periods_{};  // the commonest strides, then zeros
  int64_t origin_ = 0;
};

}  // namespace fundal
