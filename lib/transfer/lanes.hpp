// Pinned staging buffers. A lane is what one thread needs: two buffers, so that the CPU works on one while the GPU
// works on the other, and a stream of its own.
#pragma once

#include <array>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "memory/pools.hpp"

namespace fundal {

constexpr int64_t kStagingBufferBytes = 4 * MiB;
constexpr int64_t kMostStagingBytes = 256 * MiB;

class Lanes {
  struct Signals {
    NativeStream stream = nullptr;
    std::array<NativeEvent, 2> buffer_done{};
  };

  struct Lane {
    std::byte* memory = nullptr;
    std::map<int, Signals> per_device;
  };

 public:
  // One thread's use of a lane. Waits for a lane if the bound has been reached; throws OutOfMemory if it cannot pin
  // one.
  class Lease {
   public:
    Lease(Lanes& lanes, int device);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    [[nodiscard]] Queue queue() const { return {device_, signals_.stream}; }
    [[nodiscard]] std::byte* buffer(std::size_t number) const { return lane_->memory + number * kStagingBufferBytes; }

    // Marks the end of the GPU's work on a buffer, and waits for that mark.
    void mark(std::size_t number);
    void wait(std::size_t number);

   private:
    Lanes& lanes_;
    int device_;
    std::unique_ptr<Lane> lane_;
    Signals signals_;
  };

  Lanes(Backend& backend, Pools& pools) : backend_(backend), pools_(pools) {}

  [[nodiscard]] int64_t bytes() const;

  // Frees the lanes that are not in use.
  void release();

 private:
  std::unique_ptr<Lane> take();
  void put_back(std::unique_ptr<Lane> lane);
  Signals equip(Lane& lane, int device);
  void dismantle(Lane& lane);

  Backend& backend_;
  Pools& pools_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Lane>> idle_;
  int64_t count_ = 0;
  std::atomic<int64_t> equipped_{0};  // those that have their memory
};

}  // namespace fundal
