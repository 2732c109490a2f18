// The arrays whose addresses a member keeps. Each may since have been freed, or have gained or lost a device copy.
#pragma once

#include "operations/submission.hpp"

namespace fundal::mpi {

class KeptArrays {
 public:
  explicit KeptArrays(const Services& services) : services_(services), dependencies_(services.registry) {}

  // `named` is the address that the program gave, which for a twin is the host's.
  void add(const void* named, const Operand& array);
  void remove(const void* named, const Operand& array);

  // Whether a name now stands for other memory. Then each array must be brought up to date.
  [[nodiscard]] bool have_moved() const;
  void update(const void* named, Operand& array);

  // Refuses if one has been freed.
  void use_in(Submission& call) { call.use(dependencies_, "it was added"); }
  const Dependencies::BySerial& freed() { return dependencies_.freed(); }

 private:
  [[nodiscard]] bool may_move(const Operand& array) const;

  // Nothing if the name stands for what it did, or if its device copy has gone.
  [[nodiscard]] std::optional<Operand> moved(const void* named, const Operand& array) const;

  const Services& services_;
  Dependencies dependencies_;
  std::map<int64_t, int> uses_;  // of each allocation, by its serial number
  std::multimap<const void*, Operand> host_arrays_;
};

}  // namespace fundal::mpi
