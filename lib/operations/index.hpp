// A list of positions, and the forms that the index kernel takes it in. It is made where its positions are, sorted
// where it is first scattered, and copied to wherever else it is needed.
#pragma once

#include "kernels/lists/index_kernel.hpp"
#include "operations/list_maker.hpp"

namespace fundal {

class Index {
 public:
  enum class Use { gather, replace, combine };

  struct Groups {
    GroupLists lists;
    int64_t count;
  };

  // Both check the view, and wait for the result.
  static std::shared_ptr<Index> of_positions(Submission& call, const View& positions, int first);
  static std::shared_ptr<Index> of_mask(Submission& call, const View& mask);

  // `first` is what messages count from.
  Index(const Services& services, SurveyedList positions, int first);

  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] bool is_wide() const { return is_wide_; }

  // Whether each position is above the one before.
  [[nodiscard]] bool rises() const { return !survey_.falls && !survey_.stalls; }

  // Refuses an axis that the array lacks, and a list with a position beyond it.
  void require_within(const View& array, int axis) const;

  // The lists as the runner's kernels must address them. They last as long as the index.
  Groups groups(Use use, const Runner& runner, Executor& executor);

  // Whether a scatter would find its groups ready.
  [[nodiscard]] bool is_grouped() const;

  // Adds to the words that have been scattered for each entry without groups, and gives their total.
  int64_t count_plain_words(int64_t words) { return plain_words_ += words; }

 private:
  // A list in each place that it has been needed in.
  struct Copies {
    List made = {};
    int64_t size = 0;
    List on_host = {};
    std::map<int, Table> on_device = {};
  };

  const List& on_host(Copies& list) const;
  const std::byte* address(Copies& list, const Runner& runner, Executor& executor) const;
  void sort_into_groups(const Runner& runner);

  const Services& services_;
  int first_;
  int64_t size_;
  bool is_wide_;
  Survey survey_;
  std::atomic<int64_t> plain_words_{0};

  mutable std::mutex mutex_;
  mutable Copies positions_;

  // For scattering, unless the positions rise.
  int64_t group_count_ = -1;
  Copies targets_;
  Copies starts_;
  Copies entries_;
  Copies last_entries_;
};

// The checked operand of a rank-1 view of int32 or int64, or if `is_mask` also of one or two bytes.
Operand integer_list(Submission& call, const View& view, const char* role, bool is_mask = false);

// One of its values, from wherever it lives.
int64_t value_at(Submission& call, const Operand& integers, int64_t entry);

// Refuses an axis that the array lacks.
void require_axis(const View& array, int axis);

}  // namespace fundal
