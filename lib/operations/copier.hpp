// Checks copies and fills against what is known of their memory, and hands them to the executor.
#pragma once

#include <atomic>

#include "memory/allocator.hpp"

namespace fundal {

// What a call demands beyond the rules of every copy.
struct CopyRules {
  ShapeRule shapes = ShapeRule::equal;
  bool dst_on_device = false;
  bool src_on_device = false;
};

struct Location {
  Endpoint endpoint;
  std::optional<Extent> allocation;  // if we know the memory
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
  Copier(Backend& backend, Pools& pools, Registry& registry, Allocator& allocator, Executor& executor,
         const std::atomic<RegistryPolicy>& policy, Trace* trace)
      : backend_(backend),
        pools_(pools),
        registry_(registry),
        allocator_(allocator),
        executor_(executor),
        policy_(policy),
        trace_(trace) {}

  void copy(const View& dst, const View& src, OptionalStream stream, CopyRules rules = {});
  void fill(const View& dst, const void* element, OptionalStream stream);

  // Nothing if the copy is empty.
  std::optional<CheckedCopy> check(View dst, View src, CopyRules rules);

  // Refuses a range that leaves its allocation, and memory of ours that is not live.
  Location locate(Span span, const char* role);

  // The same for a side of a copy, to which the registry policy applies too.
  Location locate_side(Span span, const char* role, bool must_be_on_device);

  // Refuses memory that the CPU cannot read.
  void require_host_memory(Span span, const char* role);

  // Adds to a message the labels of the arrays that it is about.
  [[noreturn]] void rethrow_with_labels(const Error& error, const View* dst, const View* src);

 private:
  Endpoint locate_foreign(Span span, const char* role);
  std::string label_of(const View& view);

  template <class Action>
  void execute(const char* event, const View& dst, const View* src, Endpoints ends, OptionalStream stream,
               Action action);

  Backend& backend_;
  Pools& pools_;
  Registry& registry_;
  Allocator& allocator_;
  Executor& executor_;
  const std::atomic<RegistryPolicy>& policy_;
  Trace* trace_;
};

}  // namespace fundal
