// The kernel plans of recent copies. A solver repeats the same few every step.
#pragma once

#include <mutex>
#include <unordered_map>

#include "transfer/planner.hpp"

namespace fundal {

class PlanCache {
 public:
  static constexpr std::size_t kCapacity = 512;

  KernelPlan plan(const StridedCopy& copy, Side leading);

  std::size_t size();

 private:
  struct Key {
    Axes axes;
    int64_t run;
    int dst_alignment;
    int src_alignment;
    Side leading;

    bool operator==(const Key&) const = default;
  };

  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  std::mutex mutex_;
  std::unordered_map<Key, KernelPlan, Hash> plans_{kCapacity};
};

}  // namespace fundal
