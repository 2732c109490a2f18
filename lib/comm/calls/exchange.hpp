// A pattern that the program lists itself.
#pragma once

#include "comm/engine/kept_arrays.hpp"
#include "comm/engine/plans_by_shape.hpp"
#include "comm/engine/started.hpp"

namespace fundal::mpi {

class Exchange final : public Member {
 public:
  // The arguments of a send or a receive.
  struct Request {
    const View* array;
    fundal_type type;
    int rank;
    int32_t tag;
    fundal_index index;
    int axis;
    bool is_receive = false;
    const int* perm = nullptr;
    int op = FUNDAL_OP_REPLACE;
  };

  explicit Exchange(MPI_Comm programs) : Member(programs, "exchange"), arrays_(services()) {}

  // Not collective.
  void add(const Request& request);

  // With a null array, these are for the arrays of the lists.
  void start(const View* array, fundal_type type, Ordering ordering);
  void finish(const View* array, fundal_type type, Ordering ordering);

 private:
  // A request as it is kept.
  struct Item {
    Transfer transfer;  // with the array as it was given
    const void* named;
    bool is_receive;
    std::vector<int> perm;
  };

  // Gives an item's part of the array that the pattern is for.
  using Placing = std::function<Slotted(const Slotted& listed)>;

  void excuse() override;
  bool can_finish() override { return started_.are_live(services().registry); }
  void abandon_rounds() override { started_.clear(); }

  [[nodiscard]] Item checked(Submission& call, const Request& request) const;
  [[nodiscard]] Pattern pattern(const Placing& placing) const;
  [[nodiscard]] std::shared_ptr<const Phases> planned(const Placing& placing) const;
  [[nodiscard]] Placing placing_in(const Operand& array) const;
  void pair_with_other_ranks();
  std::shared_ptr<const Phases> phases_of_lists(Submission& call);

  std::vector<Item> items_;
  KeptArrays arrays_;
  bool has_requests_ = false;  // also for MPI_PROC_NULL, which makes no item
  Error excuse_{FUNDAL_ERR_INVALID_ARGUMENT, "the exchange is being destroyed before its first start"};

  std::optional<Layout> layout_;  // from the first start
  std::shared_ptr<const Phases> phases_;
  PlansByShape plans_;  // for other arrays
  Started started_;
};

}  // namespace fundal::mpi
