// Launches kernels where the executor has decided that they run: in a queue, or at once on the CPU beside a GPU.
#pragma once

#include "kernels/cpu/cpu_blocks.hpp"
#include "transfer/planner.hpp"

namespace fundal {

class Runner {
 public:
  Runner(Backend& backend, Workers& workers, OptionalStream queue, bool crosses_bus)
      : backend_(backend), workers_(workers), queue_(queue), crosses_bus_(crosses_bus) {}

  [[nodiscard]] OptionalStream queue() const { return queue_; }

  // Whether a block's threads take turns on a core, where one of them would do the work faster.
  [[nodiscard]] bool is_cpu() const { return !queue_ || !backend_.traits().has_own_memory; }

  // The address by which these kernels know some memory.
  [[nodiscard]] std::byte* address(const void* memory, Place place) const {
    if (queue_ && place.space == Space::pinned) return backend_.engine().kernel_address(queue_->device, memory);
    return pointer_to(address_of(memory));
  }

  void launch(const Kernel& kernel) const {
    if (queue_) {
      backend_.engine().launch({*queue_, crosses_bus_}, kernel);
    } else {
      run_on_cpu(kernel, workers_);
    }
  }

 private:
  Backend& backend_;
  Workers& workers_;
  OptionalStream queue_;
  bool crosses_bus_;
};

}  // namespace fundal
