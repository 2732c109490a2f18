#include "operations/reducer.hpp"

#include <cstring>

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "kernels/reduce/exact_sum.hpp"
#include "system/default_floats.hpp"
#include "views/boxes.hpp"

namespace fundal {
namespace {

// As many as are sure to fit at once, so that all begin and end together.
constexpr int kBlocksPerMultiprocessor = 4;

// Enough to share among the CPU's threads.
constexpr int kMostCpuBlocks = 1024;

Goal goal_of_reduction(int reduction) {
  constexpr std::array kGoals{Goal::total, Goal::smallest, Goal::largest, Goal::largest_magnitude};
  if (reduction < FUNDAL_REDUCE_SUM || reduction > FUNDAL_REDUCE_MAXABS) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "reduction={} is not one of the FUNDAL_REDUCE_ constants", reduction);
  }
  return kGoals.at(static_cast<std::size_t>(reduction - FUNDAL_OP_SUM));
}

Goal goal_of_search(int what) {
  constexpr std::array kGoals{Goal::smallest, Goal::largest, Goal::nonfinite};
  if (what < FUNDAL_FIND_MIN || what > FUNDAL_FIND_NONFINITE) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "what={} is not one of the FUNDAL_FIND_ constants", what);
  }
  return kGoals.at(static_cast<std::size_t>(what - FUNDAL_FIND_MIN));
}

void require_reducible(ElementType type, bool must_be_real) {
  if (!type.is_complex() && (is_real(type.number) || !must_be_real)) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array is {}, but must be {}", type.name,
       must_be_real ? "real" : "integer or real");
}

template <class Value>
void set(void* result, Value value) {
  std::memcpy(result, &value, sizeof value);
}

}  // namespace

ElementType Reducer::checked(const View& array, fundal_type type, bool must_be_real) {
  try {
    validate(array, "array");
    const ElementType element = checked_type(array, type, "array");
    require_reducible(element, must_be_real);
    return element;
  } catch (const Error& error) {
    locator_.rethrow_with_labels(error, nullptr, &array);
  }
}

template <class Result, class KernelFor, class Collect>
void Reducer::run(const StridedCopy& sides, Endpoints ends, ElementType type, int slices, OptionalStream stream,
                  KernelFor kernel_for, Collect collect) {
  const Boxes boxes(sides, Side::dst, kMostBytesPerLaunch);
  std::optional<Scratch> pinned;
  std::vector<Result> pageable;
  std::span<Result> results;

  executor_.run_kernels(ends, stream, Executor::Return::when_done, [&](const Runner& runner) {
    const int threads = runner.is_cpu() ? 1 : kBlockThreads;
    const int most_blocks = runner.is_cpu()
                                ? kMostCpuBlocks
                                : kBlocksPerMultiprocessor * backend_.engine().multiprocessors(runner.queue()->device);
    const auto plan_for = [&](const StridedCopy& box) {
      return plan_reduction(box, type.number_bytes, slices, threads, most_blocks);
    };
    std::size_t blocks = 0;
    for (int64_t box = 0; box < boxes.count(); ++box) blocks += static_cast<std::size_t>(plan_for(boxes[box]).blocks);

    Place place;
    if (runner.is_cpu()) {
      pageable.resize(blocks);
      results = pageable;
    } else {
      // The work is over before the scratch goes back, so the next reduction may have it without a wait.
      place = {Space::pinned, runner.queue()->device};
      pinned.emplace(pools_, place, static_cast<int64_t>(blocks * sizeof(Result)), Owner::exactly(nullptr));
      if (pinned->data() == nullptr) fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "no memory can be pinned for the result");
      results = {reinterpret_cast<Result*>(pinned->data()), blocks};
    }

    auto* next = reinterpret_cast<Result*>(runner.address(results.data(), place));
    for (int64_t number = 0; number < boxes.count(); ++number) {
      const StridedCopy box = boxes[number];
      const ReducePlan plan = plan_for(box);
      runner.launch({kernel_for(runner, box, plan, next)});
      next += plan.blocks;
    }
  });
  collect(results);
}

Finding Reducer::search(const View& array, ElementType type, Goal goal, bool wants_position, OptionalStream stream) {
  Finding best = Finding::nothing(goal);
  if (is_empty(array)) return best;
  const Endpoint end = where(array);
  // The offsets in an array of this shape without gaps number the elements.
  const StridedCopy sides = simplified(array, wants_position ? dense_like(array, array.data) : array);
  const auto kernel_for = [&](const Runner& runner, const StridedCopy& box, const ReducePlan& plan, Finding* findings) {
    const int64_t first_offset = address_of(box.src) - address_of(array.data);
    return KeyKernel{plan,         type.number, goal, wants_position, runner.address(box.dst, end.place),
                     first_offset, findings};
  };
  run<Finding>(sides, {end, end}, type, slices_for(type.number_bytes), stream, kernel_for,
               [&](std::span<const Finding> findings) {
                 for (const Finding& finding : findings) best.take_in(goal, finding);
               });
  return best;
}

fundal_partial Reducer::add_up(const StridedCopy& sides, Endpoints ends, ElementType type, bool multiplies,
                               OptionalStream stream) {
  const auto kernel_for = [&](const Runner& runner, const StridedCopy& box, const ReducePlan& plan, PartialSum* sums) {
    return SumKernel{plan, type.number, runner.address(box.dst, ends.dst.place),
                     multiplies ? runner.address(box.src, ends.src.place) : nullptr, sums};
  };
  fundal_partial total{};
  run<PartialSum>(sides, ends, type, SumKernel::kSlices, stream, kernel_for,
                  [&](std::span<const PartialSum> sums) { add_partial_sums(total, sums); });
  return total;
}

fundal_partial Reducer::reduce(int reduction, const View& array, fundal_type type, OptionalStream stream) {
  const Goal goal = goal_of_reduction(reduction);
  const ElementType element = checked(array, type, false);
  if (goal != Goal::total || !is_real(element.number)) return {{search(array, element, goal, false, stream).key}};
  if (is_empty(array)) return {};
  const Endpoint end = where(array);
  return add_up(simplified(array, array), {end, end}, element, false, stream);
}

fundal_partial Reducer::dot(View a, View b, fundal_type type, OptionalStream stream) {
  const ElementType element = checked(a, type, true);
  checked(b, type, true);
  if (!same_shape(a, b)) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "a has shape {}{} and b {}{}", shape_text(a), label_suffix(locator_.label_of(a)),
         shape_text(b), label_suffix(locator_.label_of(b)));
  }
  if (is_empty(a)) return {};

  Endpoints ends{where(a), where(b)};
  Temporary temporary;
  if (!executor_.are_within_reach(ends)) {
    if (!ends.dst.place.on_gpu()) {
      std::swap(a, b);
      std::swap(ends.dst, ends.src);
    }
    if (stream) require_uncaptured(*stream, "waiting for a result");
    temporary = executor_.temporary_beside(ends.dst, byte_count(b), stream);
    executor_.copy(simplified(dense_like(b, temporary.data), b), {temporary.end, ends.src}, stream);
    b = dense_like(b, temporary.data);
    ends.src = temporary.end;
  }
  return add_up(simplified(a, b), ends, element, true, stream);
}

void Reducer::find(int64_t* position, int what, const View& array, fundal_type type, OptionalStream stream) {
  const Goal goal = goal_of_search(what);
  const ElementType element = checked(array, type, false);
  const bool can_exist = goal != Goal::nonfinite || is_real(element.number);
  const int64_t offset = can_exist ? search(array, element, goal, true, stream).offset : Finding::kNowhere;
  int64_t number = offset / element.number_bytes;
  for (int k = 0; k < array.rank; ++k) {
    position[k] = offset == Finding::kNowhere ? -1 : std::exchange(number, number / array.extent[k]) % array.extent[k];
  }
}

void Reducer::finish(void* result, int reduction, const fundal_partial& partial, fundal_type type) {
  const Goal goal = goal_of_reduction(reduction);
  const ElementType element = checked_type(type, "array");
  require_reducible(element, false);
  for_each_form<KeyKernel>([&](auto form) {
    using Value = NumberOfForm<form>;
    if (form != static_cast<int>(element.number)) return;
    if (goal != Goal::total) {
      set(result, Keys<Value>(goal, false).value_of(partial.words[0]));
    } else if constexpr (std::is_integral_v<Value>) {
      set(result, partial.words[0]);
    } else {
      const DefaultFloats floats;
      set(result, static_cast<Value>(rounded_sum(partial, element.number)));
    }
  });
}

}  // namespace fundal
