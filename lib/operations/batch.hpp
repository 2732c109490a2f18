// Many copies, planned once and run as one launch.
#pragma once

#include <mutex>
#include <vector>

#include "runtime/runtime.hpp"

namespace fundal {

class Batch {
 public:
  explicit Batch(Runtime& runtime) : runtime_(runtime) {}

  void add(const View& dst, const View& src);
  void run(OptionalStream stream);

 private:
  // An allocation that the batch depends on. The description outlives it.
  struct Dependency {
    Extent extent;
    std::string description;
  };

  void require_reachable(const Location& location, const char* role) const;
  void require_independent(const StridedCopy& copy) const;
  void depend_on(const Location& location);
  void require_live();
  void upload_jobs();

  Runtime& runtime_;
  std::mutex mutex_;
  std::vector<CheckedCopy> copies_;
  std::optional<int> device_;
  std::map<int64_t, Dependency> dependencies_;  // by serial
  int64_t removals_when_checked_ = -1;

  std::unique_ptr<Scratch> jobs_;  // null while they are out of date
  int job_count_ = 0;
  int blocks_ = 0;
  bool only_crosses_bus_ = true;
};

}  // namespace fundal
