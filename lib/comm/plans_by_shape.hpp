// Exchanges of arrays that are named anew at each call.
#pragma once

#include <array>

#include "comm/plan.hpp"

namespace fundal::mpi {

class PlansByShape {
 public:
  static constexpr int kChannels = 16;  // those from 0 up

  explicit PlansByShape(const Communicator& comm) : comm_(comm) {}

  using Arrays = std::vector<Array>;

  // Collective. `checked_arrays` may throw. `variant` stands for whatever else the pattern depends on.
  void run(const std::function<Arrays()>& checked_arrays, int64_t variant,
           const std::function<Pattern(const Arrays&)>& make_pattern, fundal_stream stream);

 private:
  struct Entry {
    Words shapes;
    std::unique_ptr<Plan> plan;
    int64_t last_use = 0;
  };

  Entry* find_on_all_ranks(const Words& shapes, const std::optional<Error>& failure);
  Entry& add(const Words& shapes, const Pattern& pattern);

  const Communicator& comm_;
  std::array<Entry, kChannels> entries_;  // every rank fills and uses them in the same order
  int64_t uses_ = 0;
};

}  // namespace fundal::mpi
