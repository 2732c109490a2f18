// What halos, exchanges and the like have in common: a place on a Comm, and calls whose failures reach every rank.
#pragma once

#include "comm/comm.hpp"
#include "fundal_mpi_constants.h"

namespace fundal::mpi {

// The stream and the flags that a call was given.
struct Ordering {
  fundal_stream stream = nullptr;
  unsigned flags = 0;

  [[nodiscard]] bool may_return_early() const { return (flags & FUNDAL_NO_WAIT) != 0; }
};

class Member {
 public:
  // Collective. `kind` is what messages call it.
  Member(std::shared_ptr<Comm> comm, const char* kind);
  Member(MPI_Comm programs, const char* kind) : Member(Comm::of(programs), kind) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  virtual ~Member();

  // Collective, before it is destroyed. Refuses on all ranks if one has work under way that could still be finished.
  void leave();

  [[nodiscard]] Comm& comm() const { return *comm_; }
  [[nodiscard]] const Services& services() const { return comm_->runtime().services; }

  // Runs a call that talks only to its peers. If it fails before its first Round, it counts as refused.
  void call(const std::function<void()>& body);

  // The same for a call with arrays, whose work goes to a stream.
  void submit(Ordering ordering, const std::function<void(Submission&)>& body);

  // Runs a call that votes, so that all ranks see any failure at once.
  void voted_call(const std::function<void()>& body);

  // ---- Within call() ----

  // Where its letters go.
  [[nodiscard]] Address address(Subject subject, int64_t part = 0) const { return {subject, id_, call_, part}; }

  // From here on, a failure is no mere refusal.
  void commit();

  // Gives up if another rank has.
  void wait_until(const std::function<bool()>& is_over);

  int& rounds_under_way() { return comm_->failures().rounds_under_way(id_); }

 protected:
  // Tells the ranks that may be waiting in a call which this one will not make.
  virtual void excuse() {}

  // False once an array that is under way has been freed.
  virtual bool can_finish() { return true; }

  // Drops the rounds that will never be finished.
  virtual void abandon_rounds() {}

 private:
  std::shared_ptr<Comm> comm_;
  int64_t id_ = 0;
  int64_t call_ = 0;
};

}  // namespace fundal::mpi
