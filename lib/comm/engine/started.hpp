// The exchanges that a member has under way, each known by the array that its start was given.
#pragma once

#include "comm/engine/plan.hpp"

namespace fundal::mpi {

class Started {
 public:
  struct Entry {
    std::unique_ptr<UnderWay> exchange;
    std::optional<Operand> array;           // none for the arrays that the member keeps
    std::function<void()> check = nullptr;  // what the start has left for the finish to find out
  };

  // The array is null for those that the member keeps.
  void require_idle(const Operand* array) const;
  void add(Entry entry);
  void finish(Comm& comm, Submission& call, const View* view, fundal_type type, bool may_return_early);
  [[nodiscard]] bool are_live(Registry& registry) const;
  void clear() { entries_.clear(); }

 private:
  using Entries = std::multimap<const void*, Entry>;

  [[nodiscard]] Entries::const_iterator find(const Operand* array) const;

  Entries entries_;
};

}  // namespace fundal::mpi
