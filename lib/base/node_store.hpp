// Memory for the nodes of a container that is changed on every allocation. Not thread-safe.
#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <new>
#include <utility>

namespace fundal {

// A stack of spare nodes for each size. The standard pool resource searches its chunks for every node that comes back,
// which takes a third of the time of an allocation, and more when many blocks are live.
class NodeStore final : public std::pmr::memory_resource {
 public:
  static constexpr std::size_t kLargestValue = 192;

 private:
  static constexpr std::size_t kLargestNode = kLargestValue + 64;  // with a key and the container's links
  static constexpr std::size_t kGrain = alignof(std::max_align_t);

  struct Spare {
    Spare* next;
  };

  static std::size_t grains(std::size_t bytes) { return (bytes + kGrain - 1) / kGrain; }

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    Spare*& top = spares_.at(grains(bytes));
    return top != nullptr ? std::exchange(top, top->next) : fresh_.allocate(grains(bytes) * kGrain, kGrain);
  }

  void do_deallocate(void* node, std::size_t bytes, std::size_t /*alignment*/) override {
    Spare*& top = spares_[grains(bytes)];
    top = new (node) Spare{top};
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::array<Spare*, kLargestNode / kGrain + 1> spares_{};
  std::pmr::monotonic_buffer_resource fresh_;
};

}  // namespace fundal
