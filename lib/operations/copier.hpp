// Checks copies and fills against what is known of their memory, and hands them to the executor.
#pragma once

#include "operations/graphs.hpp"

namespace fundal {

// What a call demands beyond the rules of every copy.
struct CopyRules {
  ShapeRule shapes = ShapeRule::equal;
  bool dst_on_device = false;
  bool src_on_device = false;
  fundal_type dst_type = FUNDAL_TYPE_OTHER;
  fundal_type src_type = FUNDAL_TYPE_OTHER;
};

// A copy that has passed every check.
struct CheckedCopy {
  StridedCopy copy;
  Location dst;
  Location src;

  [[nodiscard]] Endpoints ends() const { return {dst.endpoint, src.endpoint}; }
};

class Copier {
 public:
  Copier(Locator& locator, Executor& executor, Graphs& graphs, Trace* trace)
      : locator_(locator), executor_(executor), graphs_(graphs), trace_(trace) {}

  void copy(const View& dst, const View& src, OptionalStream stream, CopyRules rules = {});
  void fill(const View& dst, const void* element, OptionalStream stream);

  // Nothing if the copy is empty.
  std::optional<CheckedCopy> check(View dst, View src, CopyRules rules);

 private:
  template <class Action>
  void execute(const char* event, const View& dst, const View* src, Endpoints ends, OptionalStream stream,
               Action action);

  Locator& locator_;
  Executor& executor_;
  Graphs& graphs_;
  Trace* trace_;
};

}  // namespace fundal
