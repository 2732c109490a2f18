// The ghost points of arrays on a Cartesian grid of ranks. Every call is collective.
#pragma once

#include "comm/engine/plans_by_shape.hpp"
#include "comm/engine/started.hpp"
#include "comm/halo/added_fields.hpp"
#include "comm/halo/survey.hpp"

namespace fundal::mpi {

class Halo final : public Member {
 public:
  Halo(MPI_Comm programs, int dims, const int* widths, unsigned flags)
      : Member(programs, "halo"), grid_(comm(), dims, widths, flags), added_(comm()) {}

  void exchange(const fundal_halo_field* field, bool accumulates, Ordering ordering);

  // With a null field or array, these are for the added ones.
  void start(const fundal_halo_field* field, Ordering ordering);
  void finish(const View* array, fundal_type type, Ordering ordering);

  void add(const fundal_halo_field* field);
  void remove(const void* named);

 private:
  bool can_finish() override { return started_.are_live(services().registry); }
  void abandon_rounds() override { started_.clear(); }

  void start_field(Submission& call, Field field, bool may_return_early);
  void complete(Survey& survey, Field& field);
  std::shared_ptr<const Phases> phases_for(const Field& field);

  Grid grid_;
  PlansByShape plans_;
  AddedFields added_;
  Started started_;
  bool has_met_slim_neighbour_ = false;
};

}  // namespace fundal::mpi
