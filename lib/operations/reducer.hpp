// Sums and extremes, of whole arrays and along their axes. Kernels finish them, so a stream need not wait.
#pragma once

#include <map>
#include <mutex>

#include "operations/reduction.hpp"

namespace fundal {

// Combines unrounded results with those of other ranks, in place and in the order of the call's stream. `words` is a
// dense list of int64, in the kind of memory that the work is done in. They combine one by one: by wrapping addition if
// `adds`, and otherwise by taking the larger. `is_last` says that no more chunks follow.
using Combiner = std::function<void(Submission& call, const Operand& words, bool adds, bool is_last)>;

struct Processor;

// What the reducing kernels of a runner are planned for.
Processor processor_of(const Runner& runner, Backend& backend);

class Reducer {
 public:
  Reducer();

  // With a stream, the work is queued if the GPU reaches all the arrays; otherwise it is over on return.
  //
  // A combiner is called once for each chunk of the destination. How often, and with how many words, depends only on
  // the destination's shape, the source's type and the op. A sum that does not fit is refused after the last chunk.
  void run(Submission& call, const Reduction& reduction, const Combiner& combiner = nullptr);

 private:
  class Work;

  // One that no other kernel can be using while this runner's next does, if there is one. See tally.hpp.
  std::optional<int> tally_for(const Runner& runner);

  std::mutex mutex_;
  std::map<std::pair<int, NativeStream>, std::shared_ptr<int>> tallies_of_streams_;
  std::vector<std::weak_ptr<int>> holders_;  // of each tally: a stream for good, or a graph while it lasts
};

}  // namespace fundal
