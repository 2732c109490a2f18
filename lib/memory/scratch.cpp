#include "memory/scratch.hpp"

#include "base/cleanup.hpp"

namespace fundal {

Scratch::Scratch(Pools& pools, Place place, int64_t bytes, Owner user, Need need)
    : pool_(pools.at(place)),
      user_(user),
      block_(need == Need::essential ? pool_.take(bytes, user) : pool_.take_if_cheap(bytes, user)) {
  if (block_ != nullptr || need == Need::optional) return;
  pools.trim();
  block_ = pool_.take(bytes, user);
}

Scratch::~Scratch() {
  if (block_ == nullptr) return;
  best_effort([&] {
    if (pool_.give_back(block_, user_) && !user_.is_stream()) pool_.shrink();
  });
}

std::shared_ptr<Scratch> scratch_for(Pools& pools, Place place, int64_t bytes, OptionalStream queue) {
  const bool is_captured = queue && queue->capture != 0;
  auto scratch = std::make_shared<Scratch>(pools, place, bytes, is_captured ? Owner::anyone() : user_of(place, queue));
  if (is_captured && scratch->data() != nullptr) pools.hold_for_capture(*queue, scratch);
  return scratch;
}

}  // namespace fundal
