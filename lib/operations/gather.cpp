#include "operations/gather.hpp"

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "kernels/lists/plain_scatter.hpp"
#include "operations/index.hpp"
#include "views/boxes.hpp"
#include "views/overlap.hpp"

namespace fundal {
namespace {

// Kernels number their words with 32 bits.
constexpr int64_t kMostWordsPerLaunch = int64_t{1} << 30;

// On a CPU, a sort costs about as much as this many plain loops. Groups repay it only if several threads share them.
constexpr int64_t kPlainWordsPerSort = 16;
constexpr int kFewestThreadsForGroups = 4;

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

// Whether this scatter is best done as the plain loop. If so, it is counted towards a sort.
bool takes_plain_loop(const Runner& runner, Index& index, int64_t words_per_entry) {
  const bool is_captured = runner.queue() && runner.queue()->capture != 0;
  if (!runner.is_cpu() || is_captured || index.is_wide() || words_per_entry > kPlainWordsPerSort) return false;
  return runner.cpu_threads() < kFewestThreadsForGroups ||
         index.count_plain_words(words_per_entry) <= kPlainWordsPerSort;
}

// Reals are not among these even for extremes, where the order decides between zeros and between NaNs.
bool takes_atomics(const Runner& runner, const Index& index, const Operand& dst, std::optional<ElementType> type) {
  return !runner.is_cpu() && type && (type->number == Number::int32 || type->number == Number::int64) &&
         dst.place().space == Space::device && !index.is_wide() && !index.is_grouped();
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

    Index& index = positions.index;
    Executor& executor = call.services().executor;
    if (use != Index::Use::gather && takes_plain_loop(runner, index, others.bytes() / word)) {
      // A list that is left out has no repeats, so the kernel can do it.
      if (const std::byte* const list = index.groups(Index::Use::gather, runner, executor).lists.sources) {
        plan.others = plan_walk(others, word, Side::dst);
        scatter_plainly(plan, narrow<int>(others.bytes() / word),
                        {reinterpret_cast<const std::int32_t*>(list), static_cast<std::size_t>(index.size())},
                        others.dst, others.src);
        return;
      }
    }

    const bool is_atomic = takes_atomics(runner, index, dst, combined_type);
    const Index::Groups groups = index.groups(is_atomic ? Index::Use::gather : use, runner, executor);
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
        runner.launch(is_atomic ? Kernel{AtomicScatterKernel{plan, groups.lists.sources, box.dst, box.src}}
                                : Kernel{IndexKernel{plan, groups.lists, box.dst, box.src}});
      }
    }
  });
}

// The plan for a gather that removes items from an array, if the close-up kernel can do it.
std::optional<CloseUpKernel> plan_close_up(const View& dst, const View& src, Positions positions) {
  const int axis = positions.axis;
  if (dst.data != src.data || !positions.index.rises() || positions.index.is_wide()) return std::nullopt;
  const int64_t stride = src.stride[axis];
  const StridedCopy item = simplified(with_extent(dst, axis, 1), with_extent(src, axis, 1));
  const Axis columns = item.axes.empty() ? Axis{1, 0, 0} : item.axes[0];
  const bool are_alike = dst.stride[axis] == stride && columns.dst_stride == columns.src_stride;
  const bool are_apart = stride >= item.run && (columns.extent == 1 || columns.dst_stride >= stride * src.extent[axis]);
  if (dst.extent[axis] < 2 || item.axes.size() > 1 || !are_alike || !are_apart) return std::nullopt;

  const auto word = narrow<int>(lowest_bit(item.word_size() | stride));
  const int64_t item_words = item.run / word;
  const int64_t tiles = ceil_div(dst.extent[axis] * item_words, CloseUpKernel::kTileWords);
  if (item_words > kMostWordsPerLaunch || tiles * columns.extent > kMostWordsPerLaunch) return std::nullopt;
  return CloseUpKernel{.array = item.dst,
                       .word_bytes = word,
                       .item_words = Divisor(item_words),
                       .item_stride = stride,
                       .items = dst.extent[axis],
                       .columns = narrow<int>(columns.extent),
                       .column_stride = columns.dst_stride,
                       .tiles = narrow<int>(tiles),
                       .positions = nullptr,
                       .counters = nullptr};
}

Remainder prepare_close_up(Submission& call, const Operand& array, Index& index, CloseUpKernel kernel) {
  const int64_t count = kernel.blocks() + 1;
  constexpr std::array<std::byte, sizeof(std::uint32_t)> kZero{};
  const Operand counters =
      call.temporary(dense_view(nullptr, kZero.size(), 1, &count), FUNDAL_TYPE_OTHER, array.endpoint);
  call.fill(counters, kZero);
  const Endpoints ends{array.endpoint, array.endpoint};
  call.launch(ends, [&](const Runner& runner) {
    const std::byte* const list = index.groups(Index::Use::gather, runner, call.services().executor).lists.sources;
    kernel.array = runner.address(kernel.array, array.place());
    kernel.positions = reinterpret_cast<const std::int32_t*>(list);
    kernel.counters = reinterpret_cast<std::uint32_t*>(runner.address(counters.view.data, counters.place()));
  });
  if (kernel.positions == nullptr) return [] {};  // every item is in its place
  return [&call, ends, kernel] { call.launch(ends, [&](const Runner& runner) { runner.launch({kernel}); }); };
}

}  // namespace

void gather(Submission& call, const Operand& dst, const Operand& src, Positions positions) {
  prepare_gather(call, dst, src, positions)();
}

Remainder prepare_gather(Submission& call, const Operand& dst, const Operand& src, Positions positions) {
  require_same_element_size(dst.view, src.view);
  require_shapes(dst.view, "destination", src.view, positions);
  if (is_empty(dst.view)) return [] {};
  if (suit_one_kernel(call, dst, src)) {
    launch_index_kernel(call, dst, src, positions, Index::Use::gather, FUNDAL_OP_REPLACE);
    return [] {};
  }
  call.services().executor.require_capturable({dst.endpoint, src.endpoint}, call.stream());
  if (const std::optional<CloseUpKernel> kernel = plan_close_up(dst.view, src.view, positions)) {
    return prepare_close_up(call, src, positions.index, *kernel);
  }
  const Operand gathered = call.temporary(dst.view, dst.type, src.endpoint);
  launch_index_kernel(call, gathered, src, positions, Index::Use::gather, FUNDAL_OP_REPLACE);
  return [&call, dst, gathered] { call.copy(dst, gathered); };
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
