#include "operations/reducer.hpp"

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "views/boxes.hpp"
#include "views/overlap.hpp"

namespace fundal {
namespace {

// Of the scratch for a chunk of results. With both, a reduction takes less than 64 MiB.
constexpr int64_t kMostWordBytes = 32 * MiB;
constexpr int64_t kMostStagedResults = int64_t{1} << 20;

Method method_of(const Reduction& reduction) {
  constexpr std::array kGoals{Goal::total, Goal::smallest, Goal::largest, Goal::largest_magnitude};
  return {reduction.type.number, kGoals.at(static_cast<std::size_t>(reduction.op - FUNDAL_OP_SUM))};
}

int words_per_result(const Method& method) {
  int words = 0;
  for_each_form<Method>([&](auto form) {
    if (form == method.form()) words = MethodOfForm<form>::kWords;
  });
  return words;
}

bool share_memory(const Operand& a, const Operand& b) {
  if (is_empty(b.view) || !span_of(a.view).overlaps(span_of(b.view))) return false;
  return overlap(simplified(a.view, a.view), Side::dst, simplified(b.view, b.view), Side::dst) != Overlap::no;
}

// The factors with the shape of the values.
View repeated(View factors, const View& values) {
  for (int k = 0; k < values.rank; ++k) {
    if (factors.extent[k] == 1) factors.stride[k] = 0;
    factors.extent[k] = values.extent[k];
  }
  return factors;
}

// The first word of each result.
View first_words(View results, const void* words) {
  results.element_size = sizeof(int64_t);
  return dense_like(results, words);
}

bool is_pageable(Endpoint end) { return end.place.space == Space::pageable; }

// Memory that fewer processors reach has more say in where the work is done.
int pull_of(Endpoint end) {
  constexpr std::array kOrder{Space::pinned, Space::pageable, Space::managed, Space::device};
  return narrow<int>(std::ranges::find(kOrder, end.place.space) - kOrder.begin());
}

// A box of the destination.
struct DstChunk {
  View view;
  PerAxis<int64_t> origin;
};

// Halves the slowest axis until the chunks are small enough.
template <class Visit>
void for_each_chunk(const DstChunk& whole, int64_t most_elements, Visit& visit) {
  if (element_count(whole.view) <= most_elements) {
    visit(whole);
    return;
  }
  int axis = whole.view.rank - 1;
  while (whole.view.extent[axis] == 1) --axis;
  const int64_t half = whole.view.extent[axis] / 2;
  for_each_chunk({section_of(whole.view, axis, 0, half), whole.origin}, most_elements, visit);
  DstChunk second{section_of(whole.view, axis, half, whole.view.extent[axis]), whole.origin};
  second.origin[axis] += half;
  for_each_chunk(second, most_elements, visit);
}

}  // namespace

// One reduction, on its way from the arrays to the kernels.
class Reducer::Work {
 public:
  Work(Reducer& reducer, Submission& call, const Reduction& reduction, const Combiner& combiner)
      : reducer_(reducer), call_(call), job_(reduction), combiner_(combiner), method_(method_of(reduction)) {}

  void run() {
    choose_ends();
    const Operand dst = job_.dst;
    const bool overwrites_input = share_memory(dst, job_.src) || (job_.times && share_memory(dst, *job_.times));
    if (overwrites_input) job_.dst = call_.copy_beside(dst, ends_.dst);

    is_staged_ = !kernels_reach(job_.dst.endpoint);
    waits_ = !call_.stream() || is_staged_ || is_pageable(dst.endpoint) || ends_.any_in(Space::pageable) ||
             !can_serve(*call_.stream(), ends_);
    const int64_t most_results = std::min(element_count(dst.view), results_per_chunk());
    take_scratch(most_results);
    const auto reduce_chunk = [&](const DstChunk& chunk) { reduce(chunk); };
    for_each_chunk({job_.dst.view, {dst.view.rank, 0}}, most_results, reduce_chunk);

    if (has_overflowed()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the sum of the integers does not fit in int64");
    if (overwrites_input) call_.copy(dst, job_.dst);
  }

 private:
  // The part of the source that a chunk's results are of, and where they go.
  struct Sections {
    StridedCopy first;  // of the values and their factors
    PerAxis<KeptAxis> kept;
    std::byte* target;
  };

  // The source does not move. The first end is where the work is done, and the second any other place that it uses.
  void choose_ends() {
    if (job_.times && !call_.are_within_reach(job_.src, *job_.times)) {
      if (job_.times->place().on_gpu() && same_shape(job_.src.view, job_.times->view)) std::swap(job_.src, *job_.times);
      job_.times = call_.copy_beside(*job_.times, job_.src.endpoint);
    }
    ends_ = {job_.src.endpoint, job_.times.value_or(job_.src).endpoint};
    if (pull_of(ends_.src) > pull_of(ends_.dst)) std::swap(ends_.dst, ends_.src);
    if (job_.dst.place().on_gpu() && !is_pageable(ends_.dst) && pull_of(job_.dst.endpoint) > pull_of(ends_.dst)) {
      ends_.dst = job_.dst.endpoint;
    }

    is_on_gpu_ = call_.services().backend.traits().has_own_memory &&
                 (ends_.any_on_gpu() || (call_.stream() && !ends_.any_in(Space::pageable)));
    const bool gpu_may_use_dst = job_.dst.place().space == Space::pinned || job_.dst.endpoint.partly_pinned;
    if (!is_on_gpu_ && gpu_may_use_dst && is_pageable(ends_.dst)) ends_.src = job_.dst.endpoint;
  }

  [[nodiscard]] bool kernels_reach(Endpoint end) const {
    return call_.services().executor.are_within_reach({end, ends_.dst}) && !(is_on_gpu_ && is_pageable(end));
  }

  // Whether results that the source has no part in, or only a part, must go through words.
  [[nodiscard]] bool needs_words() const {
    const auto covers = [&](int axis, int64_t extent) { return job_.src.view.extent[axis] == extent; };
    return combiner_ || is_empty(job_.src.view) || !std::ranges::equal(job_.keep, extents(job_.dst.view), covers);
  }

  [[nodiscard]] int64_t results_per_chunk() const {
    if (!needs_words()) return is_staged_ ? kMostStagedResults : kMostNumbered;
    return std::min(kMostStagedResults, kMostWordBytes / int64_t{sizeof(int64_t)} / words_per_result(method_));
  }

  [[nodiscard]] bool may_overflow() const {
    if (!method_.adds() || is_real(method_.number)) return false;
    return combiner_ || element_count(job_.src.view) > INT64_MAX >> (8 * job_.type.number_bytes - 1);
  }

  [[nodiscard]] bool has_overflowed() const { return *alarm_ != 0; }

  void take_scratch(int64_t results) {
    if (needs_words()) words_ = temporary_words(results);
    const int64_t bytes = is_staged_ ? results * element_size(job_.dst.view) : 0;
    if (is_on_gpu_ && (is_staged_ || (waits_ && may_overflow()))) {
      // The work is over before the scratch goes back, so the next reduction may have it without a wait.
      const Place place{Space::pinned, call_.services().executor.device_for(ends_, call_.stream())};
      pinned_.emplace(call_.services().pools, place, int64_t{sizeof(int64_t)} + bytes, Owner::exactly(nullptr));
      if (pinned_->data() == nullptr) fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "no memory can be pinned for the result");
      alarm_ = new (pinned_->data()) int64_t{0};
      stage_ = pinned_->data() + sizeof(int64_t);
      stage_end_ = {place};
    } else if (is_staged_) {
      stage_ = static_cast<std::byte*>(
          call_.temporary(byte_view(nullptr, static_cast<std::size_t>(bytes)), FUNDAL_TYPE_OTHER, {}).view.data);
    }
  }

  Operand temporary_words(int64_t results) {
    const int64_t count = results * words_per_result(method_);
    return call_.temporary(dense_view(nullptr, sizeof(int64_t), 1, &count), FUNDAL_TYPE_INT64, ends_.dst);
  }

  void reduce(const DstChunk& chunk) {
    const View results = is_staged_ ? dense_like(chunk.view, stage_) : chunk.view;
    const Place place = (is_staged_ ? stage_end_ : job_.dst.endpoint).place;
    const auto addressed = [&](const Runner& runner) {
      View view = results;
      view.data = runner.address(results.data, place);
      set_alarm(runner);
      return view;
    };
    const auto when = waits_ ? Executor::Return::when_done : Executor::Return::when_queued;
    if (words_) {
      call_.launch(ends_, [&](const Runner& runner) { reduce_to_words(runner, chunk, *words_, true); });
      const int64_t count = element_count(results) * words_per_result(method_);
      results_combined_ += element_count(results);
      const bool is_last = results_combined_ == element_count(job_.dst.view);
      if (combiner_) combiner_(call_, words_->section(0, 0, count), method_.adds(), is_last);
      call_.launch(ends_, [&](const Runner& runner) { finish(runner, addressed(runner), *words_); }, when);
    } else {
      call_.launch(ends_, [&](const Runner& runner) { reduce_to_results(runner, chunk, addressed(runner)); }, when);
    }
    if (is_staged_ && !has_overflowed()) unstage(chunk.view, results);
  }

  void unstage(const View& dst, const View& results) {
    if (is_pageable(job_.dst.endpoint)) {
      // The kernels have been waited for, so the stage is as good as ordinary memory.
      call_.services().executor.copy(simplified(dst, results), {job_.dst.endpoint, {}}, std::nullopt);
    } else {
      // As ordinary memory, it has been read when the copy returns.
      call_.copy(job_.dst.viewed_as(dst), {{{{}, is_on_gpu_}, std::nullopt}, results, job_.dst.type});
    }
  }

  void set_alarm(const Runner& runner) {
    if (!may_overflow()) return;
    int64_t* const word = waits_ ? reinterpret_cast<int64_t*>(runner.address(alarm_, stage_end_.place))
                                 : call_.services().late_failures.overflow_word(runner);
    method_.alarm = {word, std::max<int64_t>(address_of(job_.src.view.data), 1)};
  }

  // Nothing if the source has no part in the chunk. `target` has the chunk's shape, and an address as kernels know it.
  [[nodiscard]] std::optional<Sections> sections_of(const Runner& runner, const DstChunk& chunk, View target) const {
    View values = job_.src.view;
    if (is_empty(values)) return std::nullopt;
    View factors = job_.times ? repeated(job_.times->view, values) : values;
    PerAxis<KeptAxis> kept;
    for (int k = 0; k < job_.keep.size(); ++k) {
      const int axis = job_.keep[k];
      const int64_t shift = chunk.origin[k] - job_.lower[k];  // from positions in the chunk to those in the source
      const int64_t begin = std::max<int64_t>(shift, 0);
      const int64_t end = std::min(shift + target.extent[k], values.extent[axis]);
      if (begin >= end) return std::nullopt;
      if (end - begin > 1)
        kept.push_back({{values.stride[axis], factors.stride[axis], target.stride[k]}, Divisor(end - begin)});
      values = section_of(values, axis, begin, begin + 1);
      factors = section_of(factors, axis, begin, begin + 1);
      target = section_of(target, k, begin - shift, end - shift);
    }
    StridedCopy first = simplified(values, factors);
    first.dst = runner.address(first.dst, job_.src.place());
    if (job_.times) first.src = runner.address(first.src, job_.times->place());
    return Sections{first, kept, static_cast<std::byte*>(target.data)};
  }

  [[nodiscard]] int64_t most_section_bytes() const { return kMostNumbered * job_.type.number_bytes; }

  [[nodiscard]] ReduceKernel kernel_for(const Runner& runner, const Sections& sections, const StridedCopy& part,
                                        int64_t word_stride) const {
    const int bytes = job_.type.number_bytes;
    const int slices = ReduceKernel::slices(bytes, method_.adds() && is_real(method_.number), job_.times.has_value());
    return {plan_reduction(part, sections.kept, bytes, slices, processor_of(runner, call_.services().backend)),
            method_,
            part.dst,
            job_.times ? part.src : nullptr,
            sections.target,
            word_stride,
            ReduceKernel::kNoTally};
  }

  // False, and nothing done, if several blocks have a part in a result and there is no tally for them.
  bool launch_alone(const Runner& runner, const Sections& sections, int64_t word_stride) {
    if (sections.first.bytes() > most_section_bytes()) return false;
    ReduceKernel kernel = kernel_for(runner, sections, sections.first, word_stride);
    if (kernel.plan.shares > 1 || word_stride != 0) {
      const std::optional<int> tally = sections.kept.empty() ? reducer_.tally_for(runner) : std::nullopt;
      if (!tally) return false;
      kernel.tally = *tally;
    }
    runner.launch({kernel});
    return true;
  }

  void reduce_to_results(const Runner& runner, const DstChunk& chunk, const View& results) {
    const std::optional<Sections> sections = sections_of(runner, chunk, results);
    if (sections && launch_alone(runner, *sections, 0)) return;
    const Operand words = temporary_words(element_count(results));
    reduce_to_words(runner, chunk, words, false);
    finish(runner, results, words);
  }

  // Words that will be added to again need their digits carried.
  void reduce_to_words(const Runner& runner, const DstChunk& chunk, const Operand& words, bool will_be_combined) {
    const int64_t count = element_count(chunk.view);
    TotalsKernel totals = totals_kernel(runner, TotalsKernel::Step::clear, count, words);
    const std::optional<Sections> sections = sections_of(runner, chunk, first_words(chunk.view, totals.words));
    if (sections && count == 1 && launch_alone(runner, *sections, count)) return;

    runner.launch({totals});
    if (!sections) return;
    totals.step = TotalsKernel::Step::carry;
    const Boxes parts(sections->first, Side::dst, most_section_bytes());
    for (int64_t part = 0; part < parts.count(); ++part) {
      runner.launch({kernel_for(runner, *sections, parts[part], count)});
      if (method_.adds() && (will_be_combined || part + 1 < parts.count())) runner.launch({totals});
    }
  }

  void finish(const Runner& runner, const View& results, const Operand& words) {
    TotalsKernel totals = totals_kernel(runner, TotalsKernel::Step::finish, element_count(results), words);
    totals.results = static_cast<std::byte*>(results.data);
    for (int k = 0; k < results.rank; ++k) {
      if (results.extent[k] > 1)
        totals.walk.axes[totals.walk.rank++] = {results.stride[k], 0, Divisor(results.extent[k])};
    }
    runner.launch({totals});
  }

  [[nodiscard]] TotalsKernel totals_kernel(const Runner& runner, TotalsKernel::Step step, int64_t count,
                                           const Operand& words) const {
    auto* const first = reinterpret_cast<int64_t*>(runner.address(words.view.data, words.place()));
    return {step, method_, narrow<int>(count), first, {}, nullptr};
  }

  Reducer& reducer_;
  Submission& call_;
  Reduction job_;
  const Combiner& combiner_;
  Method method_;
  int64_t results_combined_ = 0;

  Endpoints ends_;
  bool is_on_gpu_ = false;
  bool is_staged_ = false;  // kernels cannot reach the destination, so each chunk goes to host memory first
  bool waits_ = false;

  std::optional<Operand> words_;
  std::optional<Scratch> pinned_;
  std::byte* stage_ = nullptr;
  Endpoint stage_end_;
  int64_t own_alarm_ = 0;
  int64_t* alarm_ = &own_alarm_;  // for a call that waits
};

Processor processor_of(const Runner& runner, Backend& backend) {
  // Enough to share among the CPU's threads.
  constexpr int kMostCpuBlocks = 1024;
  if (runner.is_cpu()) return {1, kMostCpuBlocks};
  // As many as are sure to fit at once, so that all begin and end together.
  return {kBlockThreads, ReduceKernel::kBlocksAtOnce * backend.engine().multiprocessors(runner.queue()->device)};
}

Reducer::Reducer() : holders_(kTallies) {}

void Reducer::run(Submission& call, const Reduction& reduction, const Combiner& combiner) {
  if (!is_empty(reduction.dst.view)) Work(*this, call, reduction, combiner).run();
}

// A stream runs one kernel at a time. A graph may run on any stream, so it needs tallies of its own.
std::optional<int> Reducer::tally_for(const Runner& runner) {
  if (runner.is_cpu()) return std::nullopt;
  const Queue queue = *runner.queue();
  // The per-thread stream has the same handle in every thread.
  if (queue.stream != nullptr && is_default_stream(queue.stream)) return std::nullopt;

  const std::scoped_lock lock(mutex_);
  const std::pair stream(queue.device, queue.stream);
  if (queue.capture == 0) {
    if (const auto found = tallies_of_streams_.find(stream); found != tallies_of_streams_.end()) return *found->second;
    if (tallies_of_streams_.size() >= kTallies / 2) return std::nullopt;
  }
  const auto free = std::ranges::find_if(holders_, &std::weak_ptr<int>::expired);
  if (free == holders_.end()) return std::nullopt;
  const auto tally = std::make_shared<int>(narrow<int>(free - holders_.begin()));
  *free = tally;
  if (queue.capture == 0) tallies_of_streams_.emplace(stream, tally);
  runner.keep(tally);
  return *tally;
}

}  // namespace fundal
