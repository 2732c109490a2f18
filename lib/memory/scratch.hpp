// Pool memory for the library's own use.
#pragma once

#include "memory/pools.hpp"

namespace fundal {

// Given back in the order of its user. Empty if memory has run out.
class Scratch {
 public:
  enum class Need { optional, essential };

  Scratch(Pools& pools, Place place, int64_t bytes, Owner user = Owner::anyone(), Need need = Need::essential);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::byte* data() const { return block_ == nullptr ? nullptr : block_->address; }

 private:
  Pool& pool_;
  Owner user_;
  Pool::Block* block_;
};

// Scratch for work on a queue, which a graph may replay. Without a queue, the work is over before the scratch goes.
std::shared_ptr<Scratch> scratch_for(Pools& pools, Place place, int64_t bytes, OptionalStream queue);

}  // namespace fundal
