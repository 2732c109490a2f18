// The warning of a long wait for other ranks. One that has skipped a call cannot be told from a slow one, so it is no
// error.
#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace fundal::mpi {

class Patience {
 public:
  using Clock = std::chrono::steady_clock;

  // With 0 seconds it never warns.
  Patience(int rank, int seconds) : rank_(rank), limit_(seconds) {}

  // Each warning doubles the limit, so that a job whose ranks often wait long does not fill its log.
  void warn_if_spent(Clock::time_point waiting_since, const std::function<std::string()>& place);

 private:
  int rank_;
  std::chrono::seconds limit_;
};

}  // namespace fundal::mpi
