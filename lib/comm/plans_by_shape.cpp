#include "comm/plans_by_shape.hpp"

#include <algorithm>
#include <bit>

namespace fundal::mpi {

void PlansByShape::run(const std::function<Arrays()>& checked_arrays, int64_t variant,
                       const std::function<Pattern(const Arrays&)>& make_pattern, fundal_stream stream) {
  Arrays arrays;
  const std::optional<Error> failure = failure_of([&] { arrays = checked_arrays(); });
  Words shapes{variant};
  Words addresses;
  for (const Array& array : arrays) {
    const View& view = array.view;
    shapes.insert(shapes.end(),
                  {array.is_on_device() ? array.residence.device : -1, array.type, element_size(view), view.rank});
    shapes.insert(shapes.end(), view.extent, view.extent + view.rank);
    addresses.insert(addresses.end(), {address_of(view.data), array.residence.serial, array.residence.space});
    addresses.insert(addresses.end(), view.stride, view.stride + view.rank);
  }

  std::optional<Pattern> made;
  const auto pattern = [&]() -> const Pattern& { return made ? *made : made.emplace(make_pattern(arrays)); };
  Entry* const found = find_on_all_ranks(shapes, failure);
  Entry& entry = found != nullptr ? *found : add(shapes, pattern());
  entry.last_use = ++uses_;

  failure_of([&] { entry.plan->start(addresses, pattern, stream); });  // finish reports it again
  entry.plan->finish(stream);
}

// One rank's shape may change while the others' stay, so they vote: a bit for each entry that fits.
PlansByShape::Entry* PlansByShape::find_on_all_ranks(const Words& shapes, const std::optional<Error>& failure) {
  int64_t fitting = 0;
  for (std::size_t k = 0; k < entries_.size() && !failure; ++k) {
    if (entries_[k].plan && entries_[k].shapes == shapes) fitting |= int64_t{1} << k;
  }
  comm_.combine({&fitting, 1}, MPI_BAND);
  if (fitting != 0)
    return &entries_.at(static_cast<std::size_t>(std::countr_zero(static_cast<std::uint64_t>(fitting))));
  comm_.agree(failure);
  return nullptr;
}

PlansByShape::Entry& PlansByShape::add(const Words& shapes, const Pattern& pattern) {
  Entry& entry = *std::ranges::min_element(entries_, {}, &Entry::last_use);
  const auto plan = [&] {
    entry.plan = std::make_unique<Plan>(comm_, static_cast<int>(&entry - entries_.data()), pattern);
  };
  entry = {};
  try {
    plan();
  } catch (const Error& error) {
    // The plans of shapes that a growing array has left behind may be what fills the memory.
    if (error.status() != FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED) throw;
    for (Entry& other : entries_) other = {};
    plan();
  }
  entry.shapes = shapes;
  return entry;
}

}  // namespace fundal::mpi
