#include "operations/gather.hpp"

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "operations/index.hpp"
#include "views/boxes.hpp"
#include "views/overlap.hpp"

namespace fundal {
namespace {

// Kernels number their words with 32 bits.
constexpr int64_t kMostWordsPerLaunch = int64_t{1} << 30;

void require_shapes(const View& listed, const char* listed_role, const View& indexed, Positions positions) {
  positions.index.require_within(indexed, positions.axis);
  const View wanted = with_extent(indexed, positions.axis, positions.index.size());
  if (same_shape(listed, wanted)) return;
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "the {} has shape {}, but {} positions in an array of shape {} make {}", listed_role,
       shape_text(listed), positions.index.size(), shape_text(indexed), shape_text(wanted));
}

bool suit_one_kernel(const Submission& call, const Operand& dst, const Operand& src) {
  const StridedCopy written = simplified(dst.view, dst.view);
  const StridedCopy read = simplified(src.view, src.view);
  return overlap(written, Side::dst, read, Side::dst) == Overlap::no && call.are_within_reach(dst, src);
}

void launch_index_kernel(Submission& call, const Operand& dst, const Operand& src, Positions positions, Index::Use use,
                         int op) {
  const int axis = positions.axis;
  const std::optional<ElementType> combined_type = checked_op(op, dst.view, dst.type, "destination");
  const auto stride_in = [&](const View& view) { return view.extent[axis] > 1 ? view.stride[axis] : 0; };
  IndexPlan plan{};
  plan.combine = static_cast<Combine>(op);
  plan.dst_stride = stride_in(dst.view);
  plan.src_stride = stride_in(src.view);

  call.launch({dst.endpoint, src.endpoint}, [&](const Runner& runner) {
    StridedCopy others = simplified(with_extent(dst.view, axis, 1), with_extent(src.view, axis, 1));
    others.dst = runner.address(others.dst, dst.place());
    others.src = runner.address(others.src, src.place());
    const int64_t alignments = others.word_size() | plan.dst_stride | plan.src_stride;
    const int word = combined_type ? combined_type->number_bytes : narrow<int>(lowest_bit(alignments));
    plan.form = combined_type ? kWordForms + static_cast<int>(combined_type->number) : form_of_word(word);

    const Index::Groups groups = positions.index.groups(use, runner, call.services().executor);
    const Boxes boxes(others, Side::dst, kMostWordsPerLaunch);
    for (int64_t number = 0; number < boxes.count(); ++number) {
      const StridedCopy box = boxes[number];
      plan.others = plan_walk(box, word, Side::dst);
      plan.faster_others = narrow<int>(std::ranges::count_if(
          box.word_axes(word), [&](const Axis& other) { return other.dst_stride < std::abs(plan.dst_stride); }));
      const int64_t words_per_group = box.bytes() / word;
      const int64_t most_groups = kMostWordsPerLaunch / words_per_group;
      for (plan.first_group = 0; plan.first_group < groups.count; plan.first_group += plan.groups.value()) {
        plan.groups = Divisor(std::min(most_groups, groups.count - plan.first_group));
        plan.words = narrow<int>(plan.groups.value() * words_per_group);
        runner.launch({IndexKernel{plan, groups.lists, box.dst, box.src}});
      }
    }
  });
}

}  // namespace

void gather(Submission& call, const Operand& dst, const Operand& src, Positions positions) {
  require_same_element_size(dst.view, src.view);
  require_shapes(dst.view, "destination", src.view, positions);
  if (is_empty(dst.view)) return;
  if (suit_one_kernel(call, dst, src)) {
    launch_index_kernel(call, dst, src, positions, Index::Use::gather, FUNDAL_OP_REPLACE);
    return;
  }
  call.services().executor.require_capturable({dst.endpoint, src.endpoint}, call.stream());
  const Operand gathered = call.temporary(dst.view, dst.type, src.endpoint);
  launch_index_kernel(call, gathered, src, positions, Index::Use::gather, FUNDAL_OP_REPLACE);
  call.copy(dst, gathered);
}

void scatter(Submission& call, const Operand& dst, const Operand& src, Positions positions, int op) {
  require_same_element_size(dst.view, src.view);
  require_shapes(src.view, "source", dst.view, positions);
  const bool combines = checked_op(op, dst.view, dst.type, "destination").has_value();
  if (is_empty(src.view)) return;
  launch_index_kernel(call, dst, suit_one_kernel(call, dst, src) ? src : call.copy_beside(src, dst.endpoint), positions,
                      combines ? Index::Use::combine : Index::Use::replace, op);
}

}  // namespace fundal
