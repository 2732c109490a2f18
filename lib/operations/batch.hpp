// Many copies, planned once and run as one launch, but for a few large ones.
#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "kernels/batch_plan.hpp"
#include "operations/copier.hpp"
#include "operations/dependencies.hpp"
#include "views/overlap.hpp"

namespace fundal {

class Batch {
 public:
  // With `compares_all`, a new copy is checked against every earlier one, and not only the latest.
  Batch(const Services& services, bool compares_all)
      : services_(services), compares_all_(compares_all), dependencies_(services.registry) {}

  void add(const View& dst, fundal_type dst_type, const View& src, fundal_type src_type);
  void run(OptionalStream stream);

 private:
  // A mesh has many copies and few shapes, so each shape is kept once.
  struct Entry {
    const StridedCopy* shape;
    BatchCopy addresses;
    Endpoints ends;

    [[nodiscard]] StridedCopy copy() const {
      return {addresses.dst, addresses.src, shape->run, shape->axes, shape->conversion};
    }
  };

  struct Footprints {
    Footprint dst;
    Footprint src;
  };

  void add(const Operand& dst, const Operand& src, Conversion conversion);
  void require_reachable(const Location& location, const char* role) const;
  void require_independent(const StridedCopy& copy, Footprints& footprints);
  void upload_jobs(int device);

  const Services& services_;
  bool compares_all_;

  std::mutex mutex_;
  std::set<StridedCopy, ByShape> shapes_;
  std::vector<Entry> copies_;
  std::vector<Footprints> footprints_;  // of the latest copies
  std::optional<int> device_;
  Dependencies dependencies_;

  bool is_planned_ = false;
  std::vector<Entry> launched_alone_;
  Table jobs_;
  Table addresses_;
  int job_count_ = 0;
  int blocks_ = 0;
  bool only_crosses_bus_ = true;
};

}  // namespace fundal
