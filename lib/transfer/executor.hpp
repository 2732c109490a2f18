// Carries out copies, fills and kernels whose arguments have been checked. Without a stream they block.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "backend/device_choice.hpp"
#include "memory/checker.hpp"
#include "memory/scratch.hpp"
#include "transfer/run_and_wait.hpp"
#include "transfer/runner.hpp"
#include "transfer/staging.hpp"

namespace fundal {

// Memory for a copy of an array that kernels cannot reach, or must not work on in place.
struct Temporary {
  std::byte* data = nullptr;
  Endpoint end = {};
  std::shared_ptr<void> owner = nullptr;
};

class Executor final : public MemoryAccess {
 public:
  Executor(Backend& backend, Waits& waits, DeviceChoice& device_choice, Pools& pools, Workers& workers)
      : backend_(backend),
        waits_(waits),
        device_choice_(device_choice),
        pools_(pools),
        workers_(workers),
        launcher_(backend, pools),
        staging_(backend, pools, launcher_, workers) {}

  void copy(const StridedCopy& copy, Endpoints ends, OptionalStream stream);

  // Only the destination side of `target` counts.
  void fill(const StridedCopy& target, Endpoint end, std::span<const std::byte> element, OptionalStream stream);

  // Calls `enqueue(queue)` in the stream's order. Blocks if there is no stream, or it is on the wrong device.
  template <class Enqueue>
  void in_order(Endpoints ends, OptionalStream stream, Enqueue enqueue) {
    if (stream && can_serve(*stream, ends)) {
      if (stream->stream == nullptr) require_uncaptured(*stream, "using the default stream");
      enqueue(*stream);
    } else {
      run_and_wait(backend_, blocking_queue(ends, stream), enqueue);
    }
  }

  // Refuses ends that the capture on the stream, if there is one, could not record.
  void require_capturable(Endpoints ends, OptionalStream stream);

  // Whether one kernel can use both. If not, one side needs a temporary beside the other.
  [[nodiscard]] bool are_within_reach(Endpoints ends) const;
  Temporary temporary_beside(Endpoint other, int64_t bytes, OptionalStream stream);

  // Has `work` launch its kernels, on ends that are within reach, in the stream's order.
  enum class Return { when_queued, when_done };
  void run_kernels(Endpoints ends, OptionalStream stream, Return when, const std::function<void(const Runner&)>& work);

  // For kernels on the library's own memory, whose order is the caller's concern. Without a queue, they run at once.
  [[nodiscard]] Runner runner_on(OptionalStream queue) const { return {backend_, pools_, workers_, queue, false}; }

  void set_bytes(Place place, std::span<std::byte> memory, std::byte value) override {
    fill({memory.data(), memory.data(), std::ssize(memory)}, {place}, {&value, 1}, std::nullopt);
  }

  void read_bytes(Place place, const std::byte* memory, std::span<std::byte> result) override {
    copy({result.data(), memory, std::ssize(result)}, {{}, {place}}, std::nullopt);
  }

  // In device memory, or pinned if the device is full. Does not disturb a stream that is being captured.
  Table make_table(int device, std::span<const std::byte> values);

  // The device that does the work for these ends.
  int device_for(Endpoints ends, OptionalStream stream);

  Launcher& launcher() { return launcher_; }
  Lanes& lanes() { return staging_.lanes(); }

 private:
  void copy_disjoint(const StridedCopy& copy, Endpoints ends, OptionalStream stream);
  void copy_through_temporary(const StridedCopy& copy, Endpoints ends, OptionalStream stream);

  void hint_at_pinning(const StridedCopy& copy, Endpoints ends);

  Queue blocking_queue(Endpoints ends, OptionalStream stream);
  void wait_for_earlier_work(Endpoints ends, OptionalStream stream);
  bool have_peer_access(Endpoints ends, OptionalStream stream);

  Backend& backend_;
  Waits& waits_;
  DeviceChoice& device_choice_;
  Pools& pools_;
  Workers& workers_;
  Launcher launcher_;
  Staging staging_;
  std::atomic<int> slow_copies_{0};
  std::mutex peers_mutex_;
  std::map<std::pair<int, int>, bool> peers_;
};

}  // namespace fundal
