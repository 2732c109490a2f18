#include "operations/gather.hpp"

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "operations/index.hpp"
#include "views/boxes.hpp"
#include "views/overlap.hpp"

namespace fundal {

struct Gatherer::Job {
  View dst;
  View src;
  Side indexed_side;
  Index& index;
  int axis;
  int op;
  fundal_type type;
  OptionalStream stream;
  Endpoints ends = {};
  std::optional<ElementType> combined_type = std::nullopt;

  View& indexed() { return indexed_side == Side::dst ? dst : src; }
  View& listed() { return indexed_side == Side::dst ? src : dst; }
  Endpoint& indexed_end() { return indexed_side == Side::dst ? ends.dst : ends.src; }
  Endpoint& listed_end() { return indexed_side == Side::dst ? ends.src : ends.dst; }

  void check_shapes();
};

namespace {

// Kernels number their words with 32 bits.
constexpr int64_t kMostWordsPerLaunch = int64_t{1} << 30;

}  // namespace

void Gatherer::Job::check_shapes() {
  validate(dst, "destination");
  validate(src, "source");
  require_same_element_size(dst, src);
  index.require_within(indexed(), axis);
  if (const View wanted = with_extent(indexed(), axis, index.size()); !same_shape(listed(), wanted)) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the {} has shape {}, but {} positions in an array of shape {} make {}",
         indexed_side == Side::dst ? "source" : "destination", shape_text(listed()), index.size(),
         shape_text(indexed()), shape_text(wanted));
  }
  if (!is_empty(dst)) require_distinct_destination(simplified(dst, dst));
}

void Gatherer::gather(const View& dst, const View& src, Index& index, int axis, OptionalStream stream) {
  check_and_run({dst, src, Side::src, index, axis, FUNDAL_OP_REPLACE, FUNDAL_TYPE_OTHER, stream});
}

void Gatherer::scatter(const View& dst, const View& src, Index& index, int axis, int op, fundal_type type,
                       OptionalStream stream) {
  check_and_run({dst, src, Side::dst, index, axis, op, type, stream});
}

void Gatherer::check_and_run(Job job) {
  try {
    job.check_shapes();
    job.combined_type = checked_op(job.op, job.dst, job.type, "destination");
    checked_op(job.op, job.src, job.type, "source");
  } catch (const Error& error) {
    locator_.rethrow_with_labels(error, &job.dst, &job.src);
  }
  if (is_empty(job.listed())) return;
  const Location dst = locator_.locate_side(span_of(job.dst), "destination", false);
  const Location src = locator_.locate_side(span_of(job.src), "source", false);
  job.ends = {dst.endpoint, src.endpoint};

  const Overlap sharing = overlap(simplified(job.dst, job.dst), Side::dst, simplified(job.src, job.src), Side::dst);
  if (sharing == Overlap::no && executor_.are_within_reach(job.ends)) {
    run(job);
  } else {
    run_through_temporary(job);
  }
  graphs_.note_use(job.stream, dst);
  graphs_.note_use(job.stream, src);
}

void Gatherer::run_through_temporary(Job job) {
  executor_.require_capturable(job.ends, job.stream);
  const Temporary temporary = executor_.temporary_beside(job.indexed_end(), byte_count(job.listed()), job.stream);
  const View listed = std::exchange(job.listed(), dense_like(job.listed(), temporary.data));
  const Endpoint listed_end = std::exchange(job.listed_end(), temporary.end);

  if (job.indexed_side == Side::dst) {
    executor_.copy(simplified(job.src, listed), {temporary.end, listed_end}, job.stream);
  }
  run(job);
  if (job.indexed_side == Side::src) {
    executor_.copy(simplified(listed, job.dst), {listed_end, temporary.end}, job.stream);
  }
}

void Gatherer::run(const Job& job) {
  const auto stride_in = [&](const View& view) { return view.extent[job.axis] > 1 ? view.stride[job.axis] : 0; };
  IndexPlan plan{};
  plan.combine = static_cast<Combine>(job.op);
  plan.dst_stride = stride_in(job.dst);
  plan.src_stride = stride_in(job.src);
  const Index::Use use = job.indexed_side == Side::src ? Index::Use::gather
                         : job.combined_type           ? Index::Use::combine
                                                       : Index::Use::replace;

  executor_.run_kernels(job.ends, job.stream, Executor::Return::when_queued, [&](const Runner& runner) {
    StridedCopy others = simplified(with_extent(job.dst, job.axis, 1), with_extent(job.src, job.axis, 1));
    others.dst = runner.address(others.dst, job.ends.dst.place);
    others.src = runner.address(others.src, job.ends.src.place);
    const int64_t alignments = others.word_size() | plan.dst_stride | plan.src_stride;
    const int word = job.combined_type ? job.combined_type->number_bytes : narrow<int>(lowest_bit(alignments));
    plan.form = job.combined_type ? kWordForms + static_cast<int>(job.combined_type->number) : form_of_word(word);

    const Index::Groups groups = job.index.groups(use, runner, executor_, pools_);
    const Boxes boxes(others, Side::dst, kMostWordsPerLaunch);
    for (int64_t number = 0; number < boxes.count(); ++number) {
      const StridedCopy box = boxes[number];
      plan.others = plan_walk(box, word, Side::dst);
      plan.faster_others = narrow<int>(std::ranges::count_if(
          box.word_axes(word), [&](const Axis& other) { return other.dst_stride < std::abs(plan.dst_stride); }));
      const int64_t words_per_group = box.bytes() / word;
      const int64_t most_groups = kMostWordsPerLaunch / words_per_group;
      for (plan.first_group = 0; plan.first_group < groups.pass_ends.back(); plan.first_group += plan.groups.value()) {
        const int64_t pass_end = *std::ranges::upper_bound(groups.pass_ends, plan.first_group);
        plan.groups = Divisor(std::min(most_groups, pass_end - plan.first_group));
        plan.words = narrow<int>(plan.groups.value() * words_per_group);
        runner.launch({IndexKernel{plan, groups.lists, box.dst, box.src}});
      }
    }
  });
}

}  // namespace fundal
