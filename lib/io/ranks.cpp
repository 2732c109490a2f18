#include "io/ranks.hpp"

#include "base/text.hpp"

namespace fundal::io {

void Ranks::require_alike(const std::string& ours, const char* what) const {
  const std::string first = broadcast(ours);
  together([&] {
    if (ours != first) fail(FUNDAL_ERR_SHAPE_MISMATCH, "{} is {}, but rank 0 has {}", what, ours, first);
  });
}

std::vector<GlobalBox> Ranks::gather_boxes(const GlobalBox& box) const {
  Words bounds;
  for (const Span along : box) bounds.insert(bounds.end(), {along.begin, along.end});
  const Words all = gather(bounds);
  std::vector<GlobalBox> boxes(static_cast<std::size_t>(size()));
  for (std::size_t k = 0; k < all.size(); k += 2) boxes[k / bounds.size()].push_back({all[k], all[k + 1]});
  return boxes;
}

}  // namespace fundal::io
