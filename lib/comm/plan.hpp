// The engine under every exchange: packs, sends, receives and unpacks a pattern whose shapes are fixed.
#pragma once

#include "comm/schedule.hpp"

namespace fundal::mpi {

class Plan {
 public:
  // Collective. `channel` is as for Links.
  Plan(const Communicator& comm, int channel, const Pattern& pattern);

  [[nodiscard]] bool is_under_way() const { return is_under_way_; }

  // `addresses` tells this set of arrays from others of the same shapes. Their pattern is asked for only if it is new.
  // Even a start that fails must be finished.
  void start(const Words& addresses, const std::function<const Pattern&()>& pattern, fundal_stream stream);
  void finish(fundal_stream stream);

 private:
  const Schedule& schedule_for(const Words& addresses, const std::function<const Pattern&()>& pattern);

  // The peers must be served whatever goes wrong here, so a round goes on after a failure and reports the first.
  std::optional<Error> attempt(const std::function<void()>& action);
  void attempt_messages(const std::function<void()>& action);
  void report_failure() const;

  int rank_;
  Layout layout_;
  Links links_;
  Stages stages_;
  std::map<Words, Schedule> schedules_;

  bool is_under_way_ = false;
  const Schedule* schedule_ = nullptr;
  std::optional<Error> failure_;
  std::optional<Error> failure_of_mpi_;  // for good: a message may have been left behind
};

// Refuses a call that needs a round to be under way, or not to be. The plan may be null.
void require_under_way(const Plan* plan, bool wanted);

}  // namespace fundal::mpi
