#include "comm/plan.hpp"

namespace fundal::mpi {
namespace {

// More than a solver has arrays of one shape, so only a program that keeps reallocating them gets here.
constexpr std::size_t kMostSchedules = 128;

// A stream that is being captured cannot be asked, and so is refused before any work is recorded on it.
void require_usable(fundal_stream stream) {
  int is_done = 0;
  if (stream != nullptr) check(fundal_stream_query(stream, &is_done));
}

}  // namespace

Plan::Plan(const Communicator& comm, int channel, const Pattern& pattern)
    : rank_(comm.rank()),
      layout_(match(comm, pattern)),
      links_(comm, channel, layout_, pattern.device()),
      stages_(comm, layout_, links_) {}

void Plan::start(const Words& addresses, const std::function<const Pattern&()>& pattern, fundal_stream stream) {
  is_under_way_ = true;
  failure_ = failure_of_mpi_;
  attempt_messages([&] { links_.expect_all(); });
  attempt([&] {
    require_usable(stream);
    schedule_ = &schedule_for(addresses, pattern);
  });
  for (std::size_t stage = 0; stage < stages_.sending.size(); ++stage) {
    const Stage& peers = stages_.sending[stage];
    for (const int peer : peers) attempt_messages([&] { links_.await_room(peer); });
    if (!failure_) attempt([&] { schedule_->packing[stage].run(stream); });
    for (const int peer : peers) {
      if (!failure_) attempt_messages([&] { links_.send(peer, true); });
      if (failure_) attempt_messages([&] { links_.send(peer, false); });
    }
  }
  report_failure();
}

void Plan::finish(fundal_stream stream) {
  is_under_way_ = false;
  attempt([&] { require_usable(stream); });
  for (std::size_t stage = 0; stage < stages_.receiving.size(); ++stage) {
    for (const int peer : stages_.receiving[stage]) attempt_messages([&] { links_.await_message(peer); });
    if (!failure_) attempt([&] { schedule_->unpacking[stage].run(stream); });
  }
  attempt_messages([&] { links_.end_round(); });
  report_failure();
}

const Schedule& Plan::schedule_for(const Words& addresses, const std::function<const Pattern&()>& pattern) {
  if (const auto found = schedules_.find(addresses); found != schedules_.end()) return found->second;
  if (schedules_.size() == kMostSchedules) schedules_.clear();
  return schedules_.try_emplace(addresses, rank_, pattern(), layout_, stages_, links_).first->second;
}

std::optional<Error> Plan::attempt(const std::function<void()>& action) {
  std::optional<Error> failure = failure_of(action);
  if (!failure_) failure_ = failure;
  return failure;
}

void Plan::attempt_messages(const std::function<void()>& action) {
  const std::optional<Error> failure = attempt(action);
  if (failure && failure->status() == FUNDAL_ERR_BACKEND && !failure_of_mpi_) failure_of_mpi_ = failure;
}

void Plan::report_failure() const {
  if (failure_) throw Error(*failure_);
}

void require_under_way(const Plan* plan, bool wanted) {
  if ((plan != nullptr && plan->is_under_way()) == wanted) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "{}",
       wanted ? "no exchange is under way; call start first" : "an exchange is under way; call finish first");
}

}  // namespace fundal::mpi
