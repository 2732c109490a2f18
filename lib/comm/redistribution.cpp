#include "comm/redistribution.hpp"

#include <algorithm>
#include <numeric>

#include "base/required.hpp"

namespace fundal::mpi {

Redistribution::Redistribution(MPI_Comm comm, int dims, Bounds src, Bounds dst, int perm_length, const int* perm)
    : comm_(comm, Communicator::Use::duplicate), plans_(comm_) {
  comm_.together([&] {
    had_ = box_from_bounds(dims, src.lower, src.upper);
    wanted_ = box_from_bounds(dims, dst.lower, dst.upper);
    std::iota(order_.begin(), order_.end(), 0);
    const auto in_place = order_;
    least_rank_ = std::max(dims, perm_length);
    if (perm_length == 0) return;
    if (perm_length < dims || perm_length > FUNDAL_MAX_RANK) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "perm has {} entries, but the boxes have {} dimensions", perm_length, dims);
    }
    std::copy_n(&required(perm, "perm"), perm_length, order_.begin());
    if (std::ranges::is_permutation(order_, in_place)) return;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "perm does not name each of {} dimensions once", perm_length);
  });
  Words choices(order_.begin(), order_.end());
  choices.push_back(dims);
  comm_.require_alike(choices, "perm and the number of dimensions");

  Words bounds;
  for (const GlobalBox* box : {&had_, &wanted_}) {
    for (const Span along : *box) bounds.insert(bounds.end(), {along.begin, along.end});
  }
  const Words everyones = comm_.gather(bounds);
  comm_.together([&] {
    Split split{{}, had_.size()};
    for (std::size_t k = 0; k < everyones.size(); k += 2) split.axes.push_back({everyones[k], everyones[k + 1]});
    shares_ = shares_of(split, comm_.rank());
  });
}

void Redistribution::run(const View* dst, const View* src, fundal_type type, fundal_stream stream) {
  const auto checked_arrays = [&] {
    PlansByShape::Arrays arrays{resolved_destination(dst, type, "destination"), resolved(src, type, "source")};
    require_same_element_size(*dst, *src);
    require_shape(*dst, wanted_, true, "destination");
    require_shape(*src, had_, false, "source");
    return arrays;
  };
  plans_.run(checked_arrays, 0, [&](const auto& arrays) { return make_pattern(arrays[0], arrays[1]); }, stream);
}

std::span<const int> Redistribution::order_for(const View& view) const {
  return std::span(order_).first(static_cast<std::size_t>(view.rank));
}

void Redistribution::require_shape(const View& view, const GlobalBox& box, bool is_permuted, const char* role) const {
  if (is_empty(box)) return;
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
Pattern Redistribution::make_pattern(Array dst, const Array& src) const {
  const auto transfer = [&](Array array, const GlobalBox& whole, const Shares::Share& share) {
    for (std::size_t k = 0; k < whole.size(); ++k) {
      array = array.section(static_cast<int>(k), share.box[k].begin - whole[k].begin, share.box[k].size());
    }
    array.view = permuted(array.view, order_for(array.view), 0);
    return Transfer{array, share.peer};
  };
  Pattern pattern{{}, {}, true};
  if (!is_empty(wanted_)) dst.view = unpermuted(dst.view, order_for(dst.view));
  for (const Shares::Share& share : shares_.sent) pattern.sends.push_back(transfer(src, had_, share));
  for (const Shares::Share& share : shares_.received) pattern.receives.push_back(transfer(dst, wanted_, share));
  return pattern;
}

}  // namespace fundal::mpi
