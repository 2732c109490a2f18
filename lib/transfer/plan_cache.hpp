// The kernel plans of recent copies. A solver repeats the same few every step.
#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "transfer/planner.hpp"

namespace fundal {

class PlanCache {
 public:
  static constexpr std::size_t kCapacity = 512;

  KernelPlan plan(const StridedCopy& copy, Side leading, int warp_threads);

  std::size_t plans_made();

 private:
  struct Key {
    Axes axes;
    int64_t run;
    Conversion conversion;
    int dst_alignment;
    int src_alignment;
    Side leading;
    int warp_threads;

    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    KernelPlan plan;
  };

  static std::uint64_t hash_of(const Key& key);

  std::mutex mutex_;
  std::size_t plans_made_ = 0;
  std::array<std::uint64_t, kCapacity> hashes_{};

  // Made whole at the start: in a virtual machine, the first touch of a page can take longer than planning does.
  std::vector<Entry> entries_ = std::vector<Entry>(kCapacity);
};

}  // namespace fundal
