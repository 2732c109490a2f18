// A rank's own copies in one step of an exchange, prepared once. As many as can share a batch do.
#pragma once

#include "comm/pattern.hpp"

namespace fundal::mpi {

class Work {
 public:
  // `device` is that of the exchange's buffers.
  explicit Work(std::optional<int> device) : device_(device) {}

  // Adds a copy from what `send` names to what `receive` names, which have one shape. At most one of them has an index,
  // and a send with an index is not combined. The copies of a wave run in any order, so they must be independent.
  void add(const Transfer& receive, const Transfer& send);
  void begin_wave() { batch_.reset(); }

  // Returns when it is done.
  void run(fundal_stream stream) const;

 private:
  using Step = std::function<fundal_status(fundal_stream)>;

  [[nodiscard]] bool suits_batch(const Array& array) const;
  void add_to_batch(const View& dst, const View& src);
  Step step_for(const Transfer& receive, const Transfer& send);
  HeldIndex first_position();

  std::optional<int> device_;
  std::vector<Step> steps_;
  std::shared_ptr<fundal_batch_handle> batch_;
  std::vector<Array> unbatched_;  // a batch checks by itself that its arrays have not been freed
  HeldIndex first_position_;
};

}  // namespace fundal::mpi
