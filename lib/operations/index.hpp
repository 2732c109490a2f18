// A list of positions, and the forms that the index kernel takes it in. Each is worked out and uploaded on first need.
#pragma once

#include "kernels/lists/index_kernel.hpp"
#include "operations/copier.hpp"

namespace fundal {

class Index {
 public:
  enum class Use { gather, replace, combine };

  struct Groups {
    GroupLists lists;
    int64_t count;
  };

  Index(Copier& copier, const View& positions, int first);

  [[nodiscard]] int64_t size() const { return size_; }

  // Refuses an axis that the array lacks, and a list with a position beyond it.
  void require_within(const View& array, int axis) const;

  // The lists as the runner's kernels must address them.
  Groups groups(Use use, const Runner& runner, Executor& executor);

 private:
  struct List {
    std::vector<std::byte> values;  // empty for 0, 1, 2, ...
    std::map<int, Table> on_device;
  };

  [[nodiscard]] List packed(const std::vector<int64_t>& values) const;
  [[nodiscard]] int64_t position(int64_t entry) const;
  void sort_into_groups();

  int first_;
  int64_t size_ = 0;
  int64_t largest_ = -1;  // counted from 0, like the next
  int64_t place_of_largest_ = 0;
  bool is_wide_ = false;

  std::mutex mutex_;
  List positions_;

  // For scattering. A group is the entries that have one position, in the order of the list.
  int64_t group_count_ = -1;
  List targets_;
  List starts_;
  List entries_;
  List last_entries_;  // of each group, if there are repeats
};

}  // namespace fundal
