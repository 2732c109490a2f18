#include "comm/halo/line.hpp"

#include <algorithm>
#include <numeric>

namespace fundal::mpi {
namespace {

// A rank's cells.
struct Block {
  int64_t hop;
  Span cells;
};

// In rising order.
std::vector<Block> blocks_of(const Line& line) {
  std::vector<Block> blocks{{0, {0, line.cells}}};
  for (const int64_t cells : line.beyond[kLower]) {
    const Block nearer = blocks.back();
    blocks.push_back({nearer.hop - 1, {nearer.cells.begin - cells, nearer.cells.begin}});
  }
  std::ranges::reverse(blocks);
  for (const int64_t cells : line.beyond[kUpper]) {
    const Block nearer = blocks.back();
    blocks.push_back({nearer.hop + 1, {nearer.cells.end, nearer.cells.end + cells}});
  }
  return blocks;
}

// With corners, the ranks at the ends also own the ghosts beyond the walls, unless a condition gives each rank its own.
Span points_of(const Line& line, const Block& owner, bool corners) {
  Span points = owner.cells;
  const int64_t ghosts = corners ? line.width : 0;
  if (!line.has(owner.hop - 1)) points.begin -= line.has_condition[kLower] ? 0 : ghosts;
  if (!line.has(owner.hop + 1)) points.end += line.shared_points() + (line.has_condition[kUpper] ? 0 : ghosts);
  return points;
}

void add_stretches(std::vector<Stretch>& stretches, const Line& line, const Block& owner, const Block& holder,
                   bool corners) {
  const int64_t hop = owner.hop + holder.hop;  // one of them is this rank
  const Span owned = points_of(line, owner, corners);
  const auto add = [&](Span held, bool is_ghost) {
    const Span common{std::max(held.begin, owned.begin), std::min(held.end, owned.end)};
    if (common.size() > 0) stretches.push_back({hop, common, is_ghost});
  };
  const Span interior{holder.cells.begin, holder.cells.end + line.shared_points()};
  if (hop == 0 || corners) {
    add({interior.begin - line.width, interior.end + line.width}, hop != 0);
    return;
  }
  add({interior.begin - line.width, interior.begin}, true);
  add(interior, false);
  add({interior.end, interior.end + line.width}, true);
}

}  // namespace

Span Line::owned() const { return points_of(*this, {0, {0, cells}}, false); }

std::vector<Stretch> Line::receives(bool corners) const {
  std::vector<Stretch> stretches;
  for (const Block& owner : blocks_of(*this)) add_stretches(stretches, *this, owner, {0, {0, cells}}, corners);
  return stretches;
}

std::vector<Stretch> Line::sends(bool corners) const {
  std::vector<Block> holders = blocks_of(*this);
  std::ranges::reverse(holders);
  std::vector<Stretch> stretches;
  for (const Block& holder : holders) add_stretches(stretches, *this, {0, {0, cells}}, holder, corners);
  return stretches;
}

std::optional<int64_t> Line::wall(int side) const {
  const std::vector<int64_t>& between = beyond[static_cast<std::size_t>(side)];
  const int64_t distance = std::accumulate(between.begin(), between.end(), int64_t{0});
  if (is_periodic || distance >= reach()) return std::nullopt;
  return side == kLower ? -distance : cells + distance;
}

}  // namespace fundal::mpi
