#include "comm/calls/redistribution.hpp"

#include <algorithm>
#include <numeric>

#include "base/required.hpp"

namespace fundal::mpi {
namespace {

constexpr int kSourceSlot = 1;
constexpr int kDestinationSlot = 2;

}  // namespace

Redistribution::Redistribution(std::shared_ptr<Comm> shared, int dims, Bounds src, Bounds dst, int perm_length,
                               const int* perm)
    : Member(std::move(shared), "redistribution") {
  const std::optional<Error> failure = failure_of([&] {
    had_ = box_from_bounds(dims, src.lower, src.upper);
    wanted_ = box_from_bounds(dims, dst.lower, dst.upper);
    read_perm(dims, perm_length, perm);
  });
  std::vector<int> counted_from_1(order_.begin(), order_.end());
  for (int& axis : counted_from_1) ++axis;
  while (!counted_from_1.empty() && counted_from_1.back() == std::ssize(counted_from_1)) counted_from_1.pop_back();

  const Comm::Turn turn(comm());
  comm().vote({failure, text("boxes of {} dimensions, and the perm {}", dims, list_text<int>(counted_from_1))});
  Words bounds;
  for (const GlobalBox* box : {&had_, &wanted_}) {
    for (const Span along : *box) bounds.insert(bounds.end(), {along.begin, along.end});
  }
  const Words everyones = comm().gather(bounds);
  comm().together([&] {
    Split split{{}, had_.size()};
    for (std::size_t k = 0; k < everyones.size(); k += 2) split.axes.push_back({everyones[k], everyones[k + 1]});
    shares_ = shares_of(split, comm().rank());
  });
}

void Redistribution::read_perm(int dims, int perm_length, const int* perm) {
  std::iota(order_.begin(), order_.end(), 0);
  const auto in_place = order_;
  least_rank_ = std::max(dims, perm_length);
  if (perm_length == 0) return;
  if (perm_length < dims || perm_length > FUNDAL_MAX_RANK) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "perm has {} entries, but the boxes have {} dimensions", perm_length, dims);
  }
  std::copy_n(&required(perm, "perm"), perm_length, order_.begin());
  if (std::ranges::is_permutation(order_, in_place)) return;
  order_ = in_place;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "perm does not name each of {} dimensions once", perm_length);
}

// An array whose box is empty is not looked at, so a rank that has no part in it need not have one.
void Redistribution::run(const View* dst, const View* src, fundal_type type, Ordering ordering) {
  submit(ordering, [&](Submission& call) {
    std::optional<Slotted> to;
    std::optional<Slotted> from;
    Bindings bindings;
    Words key;
    if (!is_empty(wanted_)) {
      const Operand array = call.destination(required(dst, "dst"), type, "destination");
      require_shape(array.view, wanted_, true, "destination");
      append_layout(key, array);
      bindings.set_address(kDestinationSlot, array.view.data);
      to = Bindings::stand_in(array, kDestinationSlot);
    }
    if (!is_empty(had_)) {
      const Operand array = call.source(required(src, "src"), type, "source");
      require_shape(array.view, had_, false, "source");
      append_layout(key, array);
      bindings.set_address(kSourceSlot, array.view.data);
      from = Bindings::stand_in(array, kSourceSlot);
    }
    if (to && from && span_of(bindings.bound(*to).view).overlaps(span_of(bindings.bound(*from).view))) {
      // In one slot, the plan can see what a receive would overwrite.
      key.push_back(address_of(bindings.bound(*to).view.data) - address_of(bindings.bound(*from).view.data));
      to->slot = kSourceSlot;
      to->view.data = pointer_to(address_of(from->view.data) + key.back());
    }
    const std::shared_ptr<const Phases> phases =
        plans_.find_or(key, [&] { return phases_of(comm(), {pattern(to, from)}); });
    const Timing timing = Timing::of(comm(), call.stream(), ordering.may_return_early(), device_of(*phases));
    UnderWay::run(*this, phases, std::move(bindings), timing);
  });
}

std::span<const int> Redistribution::order_for(const View& view) const {
  return std::span(order_).first(static_cast<std::size_t>(view.rank));
}

void Redistribution::require_shape(const View& view, const GlobalBox& box, bool is_permuted, const char* role) const {
  if (view.rank < least_rank_) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the {} has shape {}, but needs at least {} dimensions", role, shape_text(view),
         least_rank_);
  }
  View expected = is_permuted ? unpermuted(view, order_for(view)) : view;
  std::ranges::transform(box, expected.extent, &Span::size);
  if (is_permuted) expected = permuted(expected, order_for(view), 0);
  if (same_shape(view, expected)) return;
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "the {} has shape {}, but its box makes {}", role, shape_text(view),
       shape_text(expected));
}

// Messages have the destination's order of axes, so it is packing that transposes.
Pattern Redistribution::pattern(std::optional<Slotted> dst, const std::optional<Slotted>& src) const {
  const auto transfer = [&](Slotted array, const GlobalBox& whole, const Shares::Share& share) {
    for (std::size_t k = 0; k < whole.size(); ++k) {
      array =
          array.section(static_cast<int>(k), share.box[k].begin - whole[k].begin, share.box[k].end - whole[k].begin);
    }
    array.view = permuted(array.view, order_for(array.view), 0);
    return Transfer{array, share.peer};
  };
  const auto describe = [&](const Operand& array) {
    const std::span<const int64_t> further = extents(array.view).subspan(had_.size());
    return element_text(array) + (further.empty() ? "" : " with the further extents " + list_text(further));
  };
  Pattern result;
  result.slots = kDestinationSlot + 1;
  if (dst) {
    dst->view = unpermuted(dst->view, order_for(dst->view));
    result.description = describe(*dst);
    for (const Shares::Share& share : shares_.received) result.receives.push_back(transfer(*dst, wanted_, share));
  }
  if (src) {
    if (dst && describe(*src) != result.description) {
      fail(FUNDAL_ERR_SHAPE_MISMATCH, "the destination has {}, but the source {}", result.description, describe(*src));
    }
    result.description = describe(*src);
    for (const Shares::Share& share : shares_.sent) result.sends.push_back(transfer(*src, had_, share));
  }
  return result;
}

}  // namespace fundal::mpi
