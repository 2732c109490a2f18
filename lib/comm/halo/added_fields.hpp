// The fields that a halo keeps, which one start exchanges together.
#pragma once

#include "comm/engine/kept_arrays.hpp"
#include "comm/engine/plan.hpp"
#include "comm/halo/field.hpp"

namespace fundal::mpi {

class AddedFields {
 public:
  explicit AddedFields(Comm& comm) : comm_(comm), arrays_(comm.runtime().services) {}

  // The field has been surveyed. Every rank adds the same ones in the same order.
  void add(Field field);

  // Collective. It takes the oldest field at that address. A null one stands for the oldest field that has been freed.
  void remove(const void* named);

  // Refuses if there is none, or if one has been freed.
  std::shared_ptr<const Phases> phases(Submission& call);
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }

 private:
  struct Entry {
    Field field;
    std::string label;
  };
  using Entries = std::map<int64_t, Entry>;  // by the order of adding

  // Each operand whose address is kept, with the address that the program gave.
  static void for_each_array(Field& field, const std::function<void(const void* named, Operand& array)>& action);

  [[nodiscard]] int64_t oldest_freed();
  [[nodiscard]] int64_t oldest_at(const void* named);
  void require_live_planes();
  void plan();

  Comm& comm_;
  KeptArrays arrays_;
  Entries entries_;
  int64_t additions_ = 0;
  std::set<std::pair<const void*, int64_t>> by_address_;
  std::set<std::pair<int64_t, int64_t>> by_allocation_;

  std::shared_ptr<const Phases> phases_;  // made by the first start after a change
  Bindings bindings_;
};

}  // namespace fundal::mpi
