// The memory that a communicator's exchanges pack into. Each place has one block, which grows to the most that has been
// in use at once, so idle memory does not grow with the number of plans.
#pragma once

#include "runtime/runtime.hpp"

namespace fundal::mpi {

using Event = std::shared_ptr<void>;  // a native one

// Marks the present end of the queue's work.
Event event_after(Runtime& runtime, Queue queue);

class Buffers {
 public:
  class Block;

  // A part of a block, until this is destroyed.
  class Lease {
   public:
    Lease(std::shared_ptr<Block> block, int64_t offset, int64_t bytes);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    [[nodiscard]] std::byte* data() const;

    // Tells its block from any other of this process.
    [[nodiscard]] int64_t serial() const;

    // A GPU may use the memory until this event, also after the lease has ended. `stream` is where it was recorded.
    void guard(Event event, OptionalStream stream = std::nullopt) const;

   private:
    std::shared_ptr<Block> block_;
    int64_t offset_;
  };

  explicit Buffers(Runtime& runtime) : runtime_(runtime) {}

  [[nodiscard]] bool has_room(Place place, int64_t bytes) const;

  // The memory is ready in the order of its first user, or without one at once.
  std::shared_ptr<Lease> take(Place place, int64_t bytes, OptionalStream first_user);

  void release_idle();

 private:
  void release_outgrown();

  Runtime& runtime_;
  std::map<std::pair<Space, int>, std::shared_ptr<Block>> blocks_;

  // Freeing waits for the GPU, which the call that ends their last lease may not want to.
  std::multimap<std::pair<Space, int>, std::shared_ptr<Block>> outgrown_;
};

}  // namespace fundal::mpi
