#include "comm/halo/survey.hpp"

#include <bit>
#include <numeric>

#include "base/constants.hpp"

namespace fundal::mpi {
namespace {

std::vector<int64_t>& beyond(Line& line, int side) { return line.beyond[static_cast<std::size_t>(side)]; }

int64_t total(const std::vector<int64_t>& cells) { return std::accumulate(cells.begin(), cells.end(), int64_t{0}); }

// Continues the ranks on a side round the period, and cuts them off at the reach.
void complete(Line& line, int side, std::size_t dim) {
  std::vector<int64_t>& cells = beyond(line, side);
  int64_t seen = total(cells);
  if (line.is_periodic && seen < line.reach()) {
    if (seen + line.cells == 0 && line.whole().size() > 0) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "no rank has any cells along periodic dimension {}, only ghost points",
           dim + 1);
    }
    if (seen + line.cells == 0) return;
    const auto period = static_cast<std::size_t>(line.ranks);
    for (; seen < line.reach(); seen += cells.back()) {
      cells.push_back(cells.size() < period ? line.cells : cells[cells.size() - period]);
    }
  }
  if (seen > line.reach()) cells.back() -= seen - line.reach();
}

}  // namespace

Survey::Survey(Member& member, const Field& field)
    : member_(member), address_(member.address(Subject::survey)), view_(field.array.view) {
  if (member.comm().size() == 1) return;
  lines_ = field.lines;
  own_.signature = field.signature;
  std::ranges::copy(extents(view_), own_.extents.begin());
  const auto greeting = std::bit_cast<std::array<int64_t, sizeof own_ / sizeof(int64_t)>>(own_);
  for (std::size_t dim = 0; dim < lines_.size(); ++dim) {
    for (const int side : kSides) {
      if (lines_[dim].ranks == 1 || !lines_[dim].has(step_towards(side))) continue;
      member.comm().post().send(address(arms_.emplace_back(Arm{dim, side}), 1, true), greeting);
    }
  }
}

// A letter tells of the rank that is `hop` places from its receiver. Its address has the side that it arrives on.
Address Survey::address(const Arm& arm, int64_t hop, bool is_outgoing) const {
  Address result = address_;
  result.part = (hop * kMostDims + static_cast<int64_t>(arm.dim)) * 2 + (is_outgoing ? 1 - arm.side : arm.side);
  result.peer = member_.comm().rank() + lines_[arm.dim].rank_offset(step_towards(arm.side));
  return result;
}

Words Survey::receive(const Arm& arm, int64_t hop) {
  std::optional<Words> letter;
  member_.wait_until([&] { return (letter = member_.comm().post().take(address(arm, hop, false))).has_value(); });
  return std::move(*letter);
}

void Survey::meet_neighbours() {
  std::vector<Greeting> greetings(arms_.size());
  for (std::size_t k = 0; k < arms_.size(); ++k)
    std::memcpy(&greetings[k], receive(arms_[k], 1).data(), sizeof(Greeting));
  for (std::size_t k = 0; k < arms_.size(); ++k) {
    Arm& arm = arms_[k];
    require_fit(arm, greetings[k]);
    const Line& line = lines_[arm.dim];
    const auto axis = static_cast<std::size_t>(own_.signature.first_axis) + arm.dim;
    arm.first_cells = line.cells + greetings[k].extents[axis] - own_.extents[axis];
    least_spare_cells_ = std::min(least_spare_cells_, arm.first_cells - line.reach());
  }
}

void Survey::require_fit(const Arm& arm, const Greeting& theirs) const {
  const auto refuse = [&](const std::string& here, const std::string& there) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "{}, but on rank {}, its {} neighbour along dimension {}, {}", here,
         address(arm, 1, false).peer, side_name(arm.side), arm.dim + 1, there);
  };
  for (std::size_t dim = 0; dim < lines_.size(); ++dim) {
    if (theirs.signature.at[dim] == own_.signature.at[dim]) continue;
    refuse(text("the array has at={} for dimension {}", constant_text(own_.signature.at[dim]), dim + 1),
           constant_text(theirs.signature.at[dim]));
  }
  if (theirs.signature != own_.signature)
    refuse("the call is for " + own_.signature.text(), "for " + theirs.signature.text());
  for (std::size_t axis = 0; axis < extents(view_).size(); ++axis) {
    const bool may_differ = axis == static_cast<std::size_t>(own_.signature.first_axis) + arm.dim;
    if (may_differ || theirs.extents[axis] == own_.extents[axis]) continue;
    refuse(text("the array has shape {}", shape_text(view_)),
           text("shape {}: they must agree in the array's dimension {}",
                list_text<int64_t>(std::span(theirs.extents).first(extents(view_).size())), axis + 1));
  }
}

// Hop by hop, so that a rank waits only for what its neighbours have learnt in the hop before.
void Survey::look_beyond(std::vector<Line>& lines) {
  std::vector<Arm> open = arms_;
  for (int64_t hop = 1; !open.empty(); ++hop) {
    for (const Arm& arm : open) {
      Line& line = lines[arm.dim];
      const int64_t cells = hop == 1 ? arm.first_cells : receive(arm, hop).front();
      const bool is_wanted_behind = line.cells + total(beyond(line, arm.side)) < line.reach() &&
                                    line.has(-step_towards(arm.side)) && hop + 1 < line.ranks;
      if (is_wanted_behind) member_.comm().post().send(address({arm.dim, 1 - arm.side}, hop + 1, true), {&cells, 1});
      beyond(line, arm.side).push_back(cells);
    }
    std::erase_if(open, [&](const Arm& arm) {
      Line& line = lines[arm.dim];
      return total(beyond(line, arm.side)) >= line.reach() || !line.has((hop + 1) * step_towards(arm.side)) ||
             hop + 1 >= line.ranks;
    });
  }
  for (std::size_t dim = 0; dim < lines.size(); ++dim) {
    for (const int side : kSides) complete(lines[dim], side, dim);
  }
}

void Survey::assume_thick_neighbours(std::vector<Line>& lines) {
  for (std::size_t dim = 0; dim < lines.size(); ++dim) {
    Line& line = lines[dim];
    for (const int side : kSides) {
      if (line.ranks > 1 && line.has(step_towards(side))) beyond(line, side).push_back(line.reach());
      complete(line, side, dim);
    }
  }
}

void Survey::require_thick_neighbours() const {
  if (least_spare_cells_ >= 0) return;
  fail(FUNDAL_ERR_SHAPE_MISMATCH,
       "a neighbour has fewer cells than the halo is wide, unlike for earlier arrays of shape {}; give such an array a "
       "halo of its own",
       shape_text(view_));
}

}  // namespace fundal::mpi
