// All that a file needs of MPI. This class is a lone process, which needs none; lib/io/mpi/ has the other form.
#pragma once

#include <functional>
#include <memory>

#include "io/boxes.hpp"

namespace fundal::io {

using Words = std::vector<int64_t>;

// An array, and the box of a dataset that it holds.
struct Placed {
  View view;
  GlobalBox box;
};

// Members that talk to other ranks are collective.
class Ranks {
 public:
  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  [[nodiscard]] virtual int size_on_node() const { return 1; }

  // If the action fails on any rank, all throw one error.
  virtual void together(const std::function<void()>& action) const { action(); }

  // The words of every rank, one after another. All give as many.
  [[nodiscard]] virtual Words gather(const Words& words) const { return words; }

  // Rank 0's.
  [[nodiscard]] virtual std::string broadcast(std::string bytes) const { return bytes; }

  // Fills each rank's destination from the sources of all, and waits. A lone process never needs to.
  virtual void redistribute(const Placed& /*dst*/, const Placed& /*src*/, fundal_stream /*stream*/) const {}

  // Refuses on every rank unless all give rank 0's text. Messages show `what` and both texts.
  void require_alike(const std::string& ours, const char* what) const;

  // Each rank's. All have as many axes.
  [[nodiscard]] std::vector<GlobalBox> gather_boxes(const GlobalBox& box) const;
};

}  // namespace fundal::io
