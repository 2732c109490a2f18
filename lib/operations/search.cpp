#include "operations/search.hpp"

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "operations/reducer.hpp"
#include "views/boxes.hpp"

namespace fundal {
namespace {

Goal goal_of_search(int what) {
  constexpr std::array kGoals{Goal::smallest, Goal::largest, Goal::nonfinite};
  if (what < FUNDAL_FIND_MIN || what > FUNDAL_FIND_NONFINITE) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "what={} is not one of the FUNDAL_FIND_ constants", what);
  }
  return kGoals.at(static_cast<std::size_t>(what - FUNDAL_FIND_MIN));
}

// The offsets in an array of this shape without gaps number the elements.
int64_t offset_of_best(Submission& call, const Operand& array, ElementType type, Goal goal) {
  const Boxes boxes(simplified(array.view, dense_like(array.view, array.view.data)), Side::dst,
                    kMostNumbered * type.number_bytes);
  std::optional<Scratch> pinned;
  std::vector<Finding> pageable;
  std::span<Finding> findings;

  const auto search = [&](const Runner& runner) {
    const Processor processor = processor_of(runner, call.services().backend);
    const auto plan_for = [&](const StridedCopy& box) {
      return plan_reduction(box, {}, type.number_bytes, slices_for(type.number_bytes), processor);
    };
    std::size_t blocks = 0;
    for (int64_t box = 0; box < boxes.count(); ++box) blocks += static_cast<std::size_t>(plan_for(boxes[box]).blocks());

    Place place;
    if (runner.is_cpu()) {
      pageable.resize(blocks);
      findings = pageable;
    } else {
      // The work is over before the scratch goes back, so the next search may have it without a wait.
      place = {Space::pinned, runner.queue()->device};
      pinned.emplace(call.services().pools, place, static_cast<int64_t>(blocks * sizeof(Finding)),
                     Owner::exactly(nullptr));
      if (pinned->data() == nullptr) fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "no memory can be pinned for the result");
      findings = {reinterpret_cast<Finding*>(pinned->data()), blocks};
    }

    auto* next = reinterpret_cast<Finding*>(runner.address(findings.data(), place));
    for (int64_t number = 0; number < boxes.count(); ++number) {
      const StridedCopy box = boxes[number];
      const int64_t first_offset = address_of(box.src) - address_of(array.view.data);
      const SearchKernel kernel{plan_for(box), type.number, goal, runner.address(box.dst, array.place()),
                                first_offset,  next};
      runner.launch({kernel});
      next += kernel.blocks();
    }
  };
  call.launch({array.endpoint, array.endpoint}, search, Executor::Return::when_done);

  Finding best = Finding::nothing();
  for (const Finding& finding : findings) best.take_in(finding);
  return best.offset;
}

}  // namespace

void find_position(Submission& call, int64_t* position, int what, const Operand& array) {
  const Goal goal = goal_of_search(what);
  const ElementType type = reducible_type(array.type, false);
  const bool can_exist = !is_empty(array.view) && (goal != Goal::nonfinite || is_real(type.number));
  const int64_t offset = can_exist ? offset_of_best(call, array, type, goal) : Finding::kNowhere;
  int64_t number = offset / type.number_bytes;
  for (int k = 0; k < array.view.rank; ++k) {
    const int64_t extent = array.view.extent[k];
    position[k] = offset == Finding::kNowhere ? -1 : std::exchange(number, number / extent) % extent;
  }
}

}  // namespace fundal
