#include "comm/halo/patterns.hpp"

#include "comm/engine/plans_by_shape.hpp"
#include "comm/halo/walls.hpp"

namespace fundal::mpi {
namespace {

using Stretches = std::vector<std::vector<Stretch>>;  // for each dimension

// A box so far: the choice of a stretch along the first dimensions.
struct Box {
  Transfer transfer;
  bool is_own = true;
  int ghost_dims = 0;
};

// One transfer for each choice of stretches that leaves the rank's own points.
void add_boxes(std::vector<Transfer>& transfers, const Field& field, const Stretches& stretches, int rank) {
  std::vector<Box> boxes{{{field.array, rank}}};
  for (std::size_t dim = 0; dim < stretches.size(); ++dim) {
    std::vector<Box> longer;
    for (const Box& box : boxes) {
      for (const Stretch& stretch : stretches[dim]) {
        const int ghost_dims = box.ghost_dims + (stretch.is_ghost ? 1 : 0);
        if (ghost_dims > 1 && !field.corners) continue;
        longer.push_back({{field.at(box.transfer.array, dim, stretch.points),
                           box.transfer.peer + field.lines[dim].rank_offset(stretch.hop)},
                          box.is_own && stretch.hop == 0,
                          ghost_dims});
      }
    }
    boxes = std::move(longer);
  }
  for (const Box& box : boxes) {
    if (!box.is_own && !is_empty(box.transfer.array.view)) transfers.push_back(box.transfer);
  }
}

// Faces overlap at the edges of the array. Once they are cut there, any two boxes that a rank accumulates onto are the
// same or apart, and one launch can do all.
std::vector<Stretch> cut_at_edges(const std::vector<Stretch>& stretches, const Line& line) {
  std::array cuts{line.shared_points(), line.shared_points() + line.width, line.cells - line.width};
  std::ranges::sort(cuts);
  std::vector<Stretch> pieces;
  for (Stretch rest : stretches) {
    for (const int64_t cut : cuts) {
      if (rest.hop != 0 || cut <= rest.points.begin || cut >= rest.points.end) continue;
      pieces.push_back({0, {std::exchange(rest.points.begin, cut), cut}, false});
    }
    pieces.push_back(rest);
  }
  return pieces;
}

// Along one dimension, over the whole extent of the others; or without one, along all at once.
void add_transfers(Pattern& pattern, const Field& field, std::optional<std::size_t> swept, int rank) {
  Stretches sends;
  Stretches receives;
  for (std::size_t dim = 0; dim < field.lines.size(); ++dim) {
    const Line& line = field.lines[dim];
    const std::vector<Stretch> whole{{0, line.whole(), false}};
    sends.push_back(swept && dim != *swept ? whole : line.sends(field.corners));
    receives.push_back(swept && dim != *swept ? whole : line.receives(field.corners));
    if (field.signature.accumulates == 0) continue;
    sends.back() = cut_at_edges(sends.back(), line);
    receives.back() = cut_at_edges(receives.back(), line);
  }
  add_boxes(pattern.sends, field, sends, rank);
  add_boxes(pattern.receives, field, receives, rank);
}

}  // namespace

void add_field(std::vector<Pattern>& phases, const Field& field, int rank) {
  const bool sweeps = field.signature.sweeps != 0;
  if (!sweeps) add_transfers(phases.back(), field, std::nullopt, rank);
  for (std::size_t dim = 0; dim < field.lines.size(); ++dim) {
    if (sweeps) add_transfers(phases[dim], field, dim, rank);
    add_walls(sweeps ? phases[dim] : phases.back(), field, dim);
  }
  if (field.signature.accumulates == 0) return;
  Pattern& pattern = phases.back();
  pattern.reverse(FUNDAL_OP_SUM);
  // What the rank adds to itself then waits for no other.
  std::ranges::stable_partition(pattern.receives, [&](const Transfer& receive) { return receive.peer == rank; });
}

Words key_of(const Field& field) {
  const Signature& signature = field.signature;
  Words key;
  key.reserve(64);
  key.insert(key.end(), {signature.first_axis, signature.accumulates, signature.sweeps});
  append_layout(key, field.array);
  for (const Line& line : field.lines) {
    key.insert(key.end(), {line.at, std::ssize(line.beyond[kLower]), std::ssize(line.beyond[kUpper])});
    for (const std::vector<int64_t>& cells : line.beyond) append(key, cells);
  }
  for (const Wall& wall : field.walls) {
    key.insert(key.end(), {static_cast<int64_t>(wall.dim), wall.side, wall.condition, wall.has_plane() ? 1 : 0});
    if (wall.has_plane()) append_layout(key, wall.term);
  }
  return key;
}

}  // namespace fundal::mpi
