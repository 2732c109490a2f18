#include "io/layout.hpp"

namespace fundal::io {
namespace {

// With less, a disk spends more time on each write than on its bytes.
constexpr int64_t kLeastRunBytes = 256 * KiB;

std::string description(const std::string& name, const Part& part, Element stored) {
  const View& view = part.array.view;
  const std::string shape = part.dims == 0 ? text("shape {}", shape_text(view))
                                           : text("{} dimensions, {} of them in lower", view.rank, part.dims);
  return text("{}, {}{} with {}", in_quotes(name), name_of(part.element), stored == part.element ? "" : " as single",
              shape);
}

void require_tiling(const std::vector<GlobalBox>& boxes, const GlobalBox& whole, const Part& part, int rank) {
  for (std::size_t k = 0; k < whole.size() && !is_empty(part.box); ++k) {
    if (std::cmp_less(k, part.dims) || part.box[k] == whole[k]) continue;
    fail(FUNDAL_ERR_SHAPE_MISMATCH,
         "dimension {} is not in lower, and so whole, but has {} elements here and {} elsewhere", k + 1,
         part.box[k].size(), whole[k].size());
  }
  for (std::size_t peer = 0; peer < boxes.size(); ++peer) {
    if (std::cmp_equal(peer, rank) || !meet(part.box, boxes[peer])) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the box {} overlaps rank {}'s, {}", positions_text(part.box), peer,
         positions_text(boxes[peer]));
  }
}

}  // namespace

Layout agreed_layout(const Ranks& ranks, const std::string& name, const Part& part, Element stored) {
  ranks.require_alike(description(name, part, stored), "the dataset");
  Layout layout;
  if (part.dims == 0) {
    layout.shape.assign(part.array.view.extent, part.array.view.extent + part.array.view.rank);
    layout.boxes.assign(static_cast<std::size_t>(ranks.size()), GlobalBox(part.box.size()));
    layout.boxes.front() = part.box;
    return layout;
  }

  layout.boxes = ranks.gather_boxes(part.box);
  for (const Span along : hull_of(layout.boxes)) layout.shape.push_back(along.end);
  const GlobalBox whole = whole_box(layout.shape);
  int64_t missing = element_count(dense_box(nullptr, part.element.bytes, whole));
  ranks.together([&] { require_tiling(layout.boxes, whole, part, ranks.rank()); });
  for (const GlobalBox& box : layout.boxes) missing -= cells_in(box);
  if (missing > 0) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the boxes leave a hole: {} elements of {} are in none", missing,
         positions_text(whole));
  }
  return layout;
}

bool suits_direct_writes(const Layout& layout, const Blocks& blocks) {
  return std::ranges::all_of(layout.boxes, [&](const GlobalBox& box) {
    if (is_empty(box)) return true;
    const GlobalBox held = blocks.parts_holding(box);
    const int64_t run = cells_in_run(held, blocks.grid());
    return blocks.cells_of(held) == box && (run == cells_in(held) || run * blocks.most_bytes() >= kLeastRunBytes);
  });
}

}  // namespace fundal::io
