// Independent copies, planned once and run in few launches.
#pragma once

#include <mutex>

#include "operations/accesses.hpp"
#include "operations/program.hpp"

namespace fundal {

class Batch {
 public:
  explicit Batch(const Services& services)
      : services_(services), program_(services), dependencies_(services.registry) {}

  void add(const View& dst, fundal_type dst_type, const View& src, fundal_type src_type);
  void run(OptionalStream stream);

 private:
  void add(const Move& move);
  void require_reachable(const Operand& operand, const char* role) const;
  void require_independent(const Move& move) const;
  void require_no_new_twins() const;

  const Services& services_;
  std::mutex mutex_;
  Program program_;
  Accesses accesses_;
  int count_ = 0;
  std::optional<int> device_;
  Dependencies dependencies_;
  std::map<int64_t, Operand> pinned_arrays_;  // a part of each, by its serial number
};

}  // namespace fundal
