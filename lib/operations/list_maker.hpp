// Makes lists of positions with the kernels of kernels/lists/, on one device or on the CPU. Only verdicts and lengths
// come back, and the steps that give one wait for it.
#pragma once

#include "kernels/lists/select_kernels.hpp"
#include "operations/submission.hpp"

namespace fundal {

// Without data, it is 0, 1, 2, ...
using List = Temporary;

// A list with what checks need to know of it.
struct SurveyedList {
  List list;
  int64_t size = 0;
  bool is_wide = false;
  Survey survey;
};

// A group is the entries that have one position, in the order of the list. index_kernel.hpp explains the lists.
struct GroupedList {
  int64_t groups = 0;
  List targets = {};
  List starts = {};
  List entries = {};
  List last_entries = {};  // of each group
};

class ListMaker {
 public:
  // The runner's queue is not being captured.
  ListMaker(const Services& services, const Runner& runner);

  // Calls `work(maker, integers)` where a rank-1 array of integers lives, after the earlier work of the call's stream.
  // The work ends with a step that waits.
  static void beside(Submission& call, const Operand& array,
                     const std::function<void(ListMaker&, const Integers&)>& work);

  // Copies the values, counted from `lowest`. With `picks`, whose width it then keeps, only those at its positions.
  SurveyedList copy(const Integers& values, int64_t lowest, int64_t highest, const SurveyedList* picks = nullptr);

  // The entries whose values pass. Its width depends only on the number of values. Finding the largest costs a
  // wait; without that, the survey has the last of all entries in its place.
  enum class Largest { found, bounded };
  SurveyedList select(const Integers& values, ValueTest test, Largest largest);

  // Entry k of the positions is called entries[k] in the result.
  GroupedList group(const SurveyedList& positions, List entries = {});

 private:
  struct Marked {
    Marks marks;
    int64_t count;
    List words;
    List counts;
  };

  SurveyedList copy_as(bool is_wide, Integers values, int64_t lowest, int64_t highest, const List& picks);
  void sort(const SurveyedList& positions, List& keys, List& entries);
  Marked mark(const Integers& values, ValueTest test, bool finds_changes);
  List list_marks(const Marked& marked, bool is_wide, int64_t* last);

  // Any stream may use a list. A scratch is for this maker's kernels alone.
  List new_list(int64_t size, bool is_wide);
  List scratch(int64_t bytes);

  // Memory that kernels write and the CPU reads after wait().
  List mailbox(int64_t bytes);
  void wait() const;

  template <class Value = std::byte>
  [[nodiscard]] Value* address(const List& list) const {
    return reinterpret_cast<Value*>(list.data == nullptr ? nullptr : runner_.address(list.data, list.end.place));
  }

  const Services& services_;
  const Runner& runner_;
  Endpoint home_;
};

// Reads one value of a list that has data, from wherever it lives.
int64_t value_at(Executor& executor, const List& list, bool is_wide, int64_t entry);

// The list in pageable memory.
List downloaded(Executor& executor, const List& list, int64_t size, bool is_wide);

inline int position_bytes(bool is_wide) { return is_wide ? 8 : 4; }

}  // namespace fundal
