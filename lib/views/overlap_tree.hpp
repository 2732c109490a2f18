// Finds which of very many views overlap a given one, without comparing every pair.
//
// Views that overlap also do so in each "shadow": their range of addresses, and those addresses modulo a stride, which
// tells sections of one array apart by an index other than the last. A tree of bounding boxes searches the shadows.
#pragma once

#include <array>
#include <vector>

#include "views/view.hpp"

namespace fundal {

class OverlapTree {
 public:
  // The views must outlive the tree.
  explicit OverlapTree(std::vector<const View*> views);

  // Levels are positive.
  void mark(std::size_t view, int level);

  // The highest level among the marked views that share a byte with this one, or might; 0 if there are none.
  [[nodiscard]] int highest_overlapping(std::size_t view) const;

 private:
  static constexpr std::size_t kShadows = 6;
  static constexpr std::size_t kNone = SIZE_MAX;
  using Shadows = std::array<Span, kShadows>;
  using Numbers = std::span<std::size_t>;  // of views

  struct Node {
    Shadows shadows;
    std::size_t parent = kNone;
    std::array<std::size_t, 2> children = {kNone, kNone};
    int highest = 0;
  };

  void cast_shadows(Numbers group);
  std::size_t build(Numbers group);
  [[nodiscard]] int search(std::size_t node, std::size_t view, int best) const;

  std::vector<const View*> views_;
  std::vector<Node> nodes_;  // the first are the views' own
};

}  // namespace fundal
