#include "operations/program.hpp"

#include "operations/gather.hpp"

namespace fundal {
namespace {

// The move kernel cannot transpose at full speed, nor use the vendor's copy. From these sizes on, that costs more than
// a launch does.
bool deserves_own_launch(const StridedCopy& copy) {
  const bool transposes =
      copy.run < kGpuSectorBytes && !copy.axes.empty() && fastest_first(copy.axes, Side::src)[0] != 0;
  return copy.bytes() >= (transposes ? 2 * MiB : 32 * MiB);
}

// The index kernel keeps more loads in flight.
bool deserves_own_launch(const Move& move) {
  return move.listing && byte_count(move.listing->side == Side::src ? move.dst.view : move.src.view) >= 2 * MiB;
}

// The two parts of a move with no list, cut along its longest axis.
std::array<Move, 2> halves_of(const Move& move) {
  const std::span<const int64_t> shape = extents(move.dst.view);
  const int axis = narrow<int>(std::ranges::max_element(shape) - shape.begin());
  const auto part = [&](int64_t begin, int64_t end) {
    Move result{move.dst.section(axis, begin, end), move.src.section(axis, begin, end), move.op};
    if (!move.linear) return result;
    Linear linear = *move.linear;
    if (linear.has_array()) linear.term = linear.term.section(axis, begin, end);
    if (axis == linear.axis) linear.first_factor += static_cast<double>(begin) * linear.factor_step;
    result.linear = std::make_shared<Linear>(linear);
    return result;
  };
  const int64_t extent = move.dst.view.extent[axis];
  return {part(0, extent / 2), part(extent / 2, extent)};
}

bool is_too_large_for_kernel(const Move& move) {
  return !move.is_copy() && !move.listing && byte_count(move.dst.view) > GiB;
}

}  // namespace

Program::Leader Program::add(const Move& move, int wave) {
  if (is_too_large_for_kernel(move)) {
    for (const Move& half : halves_of(move)) add(half, wave);
    return {};
  }
  const std::optional<int> site = site_of(move);
  const MoveShape shape(move);
  if (!site || (move.is_copy() ? deserves_own_launch(shape.copy()) : deserves_own_launch(move))) {
    waves_[wave].alone.push_back(move);
    return {};
  }
  Shared& shared = shared_for(waves_[wave], *site);
  shared.only_crosses_bus = shared.only_crosses_bus && move.ends().any_in(Space::pinned);
  const int number = shared.moves.add(move, shape);
  return move.is_copy() ? Leader{} : Leader{&shared.moves, number};
}

bool Program::follow(Leader leader, const Move& move) {
  // The destination is the leader's, so if it decides the site, that is the leader's too.
  const bool is_at_leaders_site = site_of(move) == site_of({move.dst, move.dst});
  return leader.launch != nullptr && is_at_leaders_site && leader.launch->follow(leader.number, move, MoveShape(move));
}

// Nothing if no kernel can reach all its operands.
std::optional<int> Program::site_of(const Move& move) const {
  if (!services_.backend.traits().has_own_memory) return 0;
  const Endpoint term = move.linear && move.linear->has_array() ? move.linear->term.endpoint : move.dst.endpoint;
  int site = kOnAnyDevice;
  for (const Endpoint end : {move.dst.endpoint, move.src.endpoint, term}) {
    if (end.place.space == Space::pinned) continue;
    const int needed = end.place.on_gpu() ? end.place.device : kOnCpu;
    if (site != kOnAnyDevice && site != needed) return std::nullopt;
    site = needed;
  }
  return site;
}

// Moves between pinned arrays join whichever device's launch there is.
Program::Shared& Program::shared_for(Wave& wave, int site) {
  for (auto& [first_site, shared] : wave.shared) {
    if (shared.site == kOnAnyDevice && site >= 0) shared.site = site;
    if (shared.site == site || (site == kOnAnyDevice && shared.site >= 0)) return shared;
  }
  Shared& shared = wave.shared[site];
  shared.site = site;
  return shared;
}

void Program::enqueue(Queue queue, const Bindings& bindings) {
  Submission::run(services_, queue, [&](Submission& call) {
    for (auto& [number, wave] : waves_) {
      for (const Move& move : wave.alone) enqueue_alone(call, move, bindings);
      for (auto& [first_site, shared] : wave.shared) enqueue_shared(call, shared, bindings);
    }
  });
}

void Program::enqueue_shared(Submission& call, Shared& shared, const Bindings& bindings) {
  // The tables stay on the device where they first ran.
  if (shared.site == kOnAnyDevice) shared.site = call.stream()->device;
  const Endpoint home{shared.site == kOnCpu ? Place{} : Place{Space::device, shared.site}};
  const Endpoint other = shared.only_crosses_bus ? Endpoint{{Space::pinned}} : home;
  call.launch({home, other}, [&](const Runner& runner) { shared.moves.run(runner, services_.executor, bindings); });
}

void Program::enqueue_alone(Submission& call, const Move& move, const Bindings& bindings) {
  const Operand dst = bindings.bound(move.dst);
  const Operand src = bindings.bound(move.src);
  if (move.is_copy()) {
    call.copy(dst, src, move.conversion);
  } else if (move.listing && move.listing->side == Side::src) {
    gather(call, dst, src, {*move.listing->index, move.listing->axis});
  } else if (move.listing) {
    scatter(call, dst, src, {*move.listing->index, move.listing->axis}, move.op);
  } else {
    // What the destination's kernels cannot reach is brought beside it.
    Move nearby{{dst}, {call.copy_beside(src, dst.endpoint)}, move.op};
    if (move.linear) {
      Linear linear = *move.linear;
      if (linear.has_array()) linear.term = {call.copy_beside(bindings.bound(linear.term), dst.endpoint)};
      nearby.linear = std::make_shared<Linear>(linear);
    }
    Program program(services_);
    program.add(nearby);
    program.enqueue(*call.stream(), bindings);
  }
}

}  // namespace fundal
