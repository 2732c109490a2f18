#include "comm/calls/global_reduction.hpp"

#include "base/required.hpp"
#include "comm/round.hpp"

namespace fundal::mpi {
namespace {

// One vote carries the rank's failure, its choices and its words, so a reduction is one exchange of letters.
class GlobalReduction {
 public:
  explicit GlobalReduction(Comm& comm) : comm_(comm), runtime_(comm.runtime()) {}

  void run(Ordering ordering, const std::function<Reduction(Submission&)>& make) {
    const std::optional<Error> failure = failure_of([&] {
      require_flags(ordering.flags, FUNDAL_NO_WAIT);
      Submission::run(runtime_.services, runtime_.streams.find(ordering.stream),
                      [&](Submission& call) { reduce(call, make(call), ordering.may_return_early()); });
    });
    if (owes_vote_) vote({failure});
    if (failure) throw Error(*failure);
  }

 private:
  void reduce(Submission& call, const Reduction& reduction, bool may_return_early) {
    const bool waits = !call.stream() || !may_return_early;
    if (call.stream()) Timing::of(comm_, call.stream(), may_return_early, std::nullopt);
    Combiner combiner;
    if (comm_.size() > 1) {
      choices_ = text("op={} on {}{}, into shape {}", constant_text(reduction.op), reduction.type.name,
                      reduction.has_factors ? " with factors" : "", shape_text(reduction.dst.view));
      for (const int axis : reduction.keep) choices_ += text(", keeping dimension {}", axis + 1);
      combiner = [&](Submission& within, const Operand& words, bool adds, bool is_last) {
        has_more_chunks_ = !is_last;
        nccl_ != nullptr ? combine_by_nccl(within, words, adds) : combine_by_letters(within, words, adds);
      };
    }
    runtime_.reducer.run(call, reduction, combiner);
    if (!waits || !call.stream()) return;
    runtime_.backend.sync_stream(*call.stream());
    runtime_.late_failures.report();
  }

  void combine_by_letters(Submission& call, const Operand& words, bool adds) {
    Words on_host(static_cast<std::size_t>(element_count(words.view)));
    const Operand copy{{}, dense_like(words.view, on_host.data()), words.type};
    const std::optional<Error> failure = failure_of([&] {
      call.copy(copy, words);
      if (call.stream()) runtime_.backend.sync_stream(*call.stream());
    });
    vote({.failure = failure, .words = on_host, .adds = adds});
    call.copy(words, copy);
  }

  void combine_by_nccl(Submission& call, const Operand& words, bool adds) {
    const Place place{Space::device, nccl_->device()};
    const bool is_there = words.place().space == place.space && words.place().device == place.device;
    const Operand on_device = is_there ? words : call.copy_beside(words, {place});
    const Queue queue = call.stream() ? *call.stream() : runtime_.waits.as_of_now({place.device, nullptr});
    vote({});
    nccl_->combine(
        queue, {static_cast<int64_t*>(on_device.view.data), static_cast<std::size_t>(element_count(words.view))}, adds);
    if (!call.stream()) runtime_.backend.sync_stream(queue);
    if (!is_there) call.copy(words, on_device);
  }

  void vote(Ballot ballot) {
    owes_vote_ = false;  // one that fails ends the call on every rank
    ballot.choices = choices_;
    comm_.vote(ballot);
    owes_vote_ = has_more_chunks_;
  }

  Comm& comm_;
  Runtime& runtime_;
  Nccl* nccl_ = comm_.routes().nccl();
  std::string choices_;
  bool owes_vote_ = true;
  bool has_more_chunks_ = false;
};

}  // namespace

void reduce_globally(Comm& comm, Ordering ordering, const std::function<Reduction(Submission&)>& make) {
  const Comm::Turn turn(comm);
  GlobalReduction(comm).run(ordering, make);
}

}  // namespace fundal::mpi
