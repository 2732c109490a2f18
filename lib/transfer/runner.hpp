// Launches kernels where the executor has decided that they run: in a queue, or at once on the CPU beside a GPU.
#pragma once

#include "kernels/cpu/cpu_blocks.hpp"
#include "kernels/cpu/cpu_copy.hpp"
#include "memory/scratch.hpp"
#include "transfer/planner.hpp"

namespace fundal {

// Values that kernels look up, such as the jobs of a batch.
struct Table {
  std::shared_ptr<Scratch> memory;
  const std::byte* address = nullptr;  // as kernels know it; Runner::address also keeps it for a graph
};

class Runner {
 public:
  Runner(Backend& backend, Pools& pools, Workers& workers, OptionalStream queue, bool crosses_bus)
      : backend_(backend), pools_(pools), workers_(workers), queue_(queue), crosses_bus_(crosses_bus) {}

  [[nodiscard]] OptionalStream queue() const { return queue_; }

  // Whether a block's threads take turns on a core, where one of them would do the work faster.
  [[nodiscard]] bool is_cpu() const { return !queue_ || !backend_.traits().has_own_memory; }
  [[nodiscard]] int cpu_threads() const { return workers_.threads(); }

  // The address by which these kernels know some memory.
  [[nodiscard]] std::byte* address(const void* memory, Place place) const {
    if (queue_ && place.space == Space::pinned) return backend_.engine().kernel_address(queue_->device, memory);
    return pointer_to(address_of(memory));
  }

  [[nodiscard]] const std::byte* address(const Table& table) const {
    keep(table.memory);
    return table.address;
  }

  // If the queue is being captured, for as long as a graph could replay these kernels.
  void keep(const std::shared_ptr<void>& memory) const {
    if (queue_ && queue_->capture != 0) pools_.hold_for_capture(*queue_, memory);
  }

  void launch(const Kernel& kernel) const {
    if (queue_) {
      backend_.engine().launch({*queue_, crosses_bus_}, kernel);
    } else {
      run_on_cpu(kernel, workers_);
    }
  }

  // Only where is_cpu(). The sides do not overlap.
  void copy_on_cpu(const StridedCopy& copy) const {
    if (queue_) {
      backend_.engine().copy(*queue_, copy);
    } else {
      fundal::copy_on_cpu(copy, workers_);
    }
  }

 private:
  Backend& backend_;
  Pools& pools_;
  Workers& workers_;
  OptionalStream queue_;
  bool crosses_bus_;
};

}  // namespace fundal
