#include "comm/member.hpp"

#include "base/required.hpp"

namespace fundal::mpi {

Member::Member(std::shared_ptr<Comm> comm, const char* kind) : comm_(std::move(comm)) {
  const Comm::Turn turn(*comm_);
  comm_->meet();
  id_ = comm_->failures().enrol(kind);
  Cleanup undo([&] { comm_->failures().withdraw(id_); });
  comm_->routes().connect(kind);
  undo.cancel();
}

Member::~Member() {
  {
    const Comm::Turn turn(*comm_);
    comm_->failures().withdraw(id_);
    if (comm_->failures().member_count() > 0) return;
    if (mpi_has_ended()) comm_->routes().forget_loans();
  }
  best_effort([&] { comm_->release_idle_buffers(); });
}

void Member::leave() {
  if (!mpi_has_ended()) excuse();
  const Comm::Turn turn(*comm_);
  if (!mpi_has_ended()) {
    comm_->meet();
    comm_->together([&] {
      if (rounds_under_way() == 0 || comm_->failures().has_ended(id_) || !can_finish()) return;
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "an exchange is under way; call finish first");
    });
  }
  abandon_rounds();
  if (mpi_has_ended()) return;

  // After the last member a peer may free the communicator, and with it the events and buffers that this rank has open.
  comm_->together([&] {
    comm_->routes().await_receipts();
    if (comm_->failures().member_count() > 1) return;
    comm_->routes().stop_reading();
    comm_->buffers().release_idle();
  });
}

void Member::call(const std::function<void()>& body) {
  const Comm::Turn turn(*comm_);
  call_ = comm_->failures().begin_call(id_);
  const std::optional<Error> failure = failure_of(body);
  if (!failure) return;
  const Error error = on_rank(comm_->rank(), *failure);
  comm_->failures().give_up(id_, error);
  throw Error(error);
}

void Member::submit(Ordering ordering, const std::function<void(Submission&)>& body) {
  call([&] {
    require_flags(ordering.flags, FUNDAL_NO_WAIT);
    Submission::run(services(), comm_->runtime().streams.find(ordering.stream), body);
  });
  if (ordering.stream == nullptr || !ordering.may_return_early()) services().late_failures.report();
}

void Member::voted_call(const std::function<void()>& body) {
  const Comm::Turn turn(*comm_);
  comm_->failures().require_not_ended(id_);
  body();
}

void Member::commit() {
  comm_->progress();
  comm_->failures().commit(id_);
}

void Member::wait_until(const std::function<bool()>& is_over) {
  const auto is_over_or_hopeless = [&] {
    if (is_over()) return true;
    comm_->failures().require_hope_for_call(id_);
    return false;
  };
  comm_->wait_until(is_over_or_hopeless, [&] { return comm_->failures().present_call_text(id_); });
}

}  // namespace fundal::mpi
