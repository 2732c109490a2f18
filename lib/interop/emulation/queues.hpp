// OpenACC's queues, as streams of the emulated device, and the work that directives put on them. It runs only when
// something waits for it. The caller holds the emulator's lock.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "backend/emulated/emulated_backend.hpp"
#include "interop/emulation/stage.hpp"

namespace fundal {

// A queue's number may be FUNDAL_GOMP_NO_QUEUE, which means now.
struct QueueName {
  int device;
  int number;
};

class Queues {
 public:
  Queues(const Emulator& emulator, Stage& stage)
      : memory_(emulator.memory), streams_(emulator.streams), stage_(stage) {}

  Queue stream_of(QueueName queue);
  void submit(QueueName queue, std::function<void()> work);
  void upload(QueueName queue, const SharedCopy& copy, Span host);
  void download(QueueName queue, const SharedCopy& copy, Span host);

  // `number` may be FUNDAL_GOMP_EVERY_QUEUE.
  void wait(int number, QueueName waiter);
  bool is_idle(int number);
  void finish_all();

  // Queued work will touch that host memory, so it has to run before the memory is deallocated.
  void note_use(Span host);
  [[nodiscard]] bool may_use(Span host) const;

 private:
  // A GPU's runtime takes a small variable's value at once, so programs let such variables go before they wait.
  struct Transfer {
    SharedCopy copy;
    Span host;
    std::vector<std::byte> host_value;  // as the queues have left it so far; empty unless it is small and pageable
  };

  std::shared_ptr<Transfer> begin_transfer(QueueName queue, const SharedCopy& copy, Span host);
  void deliver(const Transfer& transfer);
  std::vector<Queue> streams_named(int number) const;
  [[nodiscard]] bool has_work() const { return work_token_.use_count() > 1; }

  HiddenMemory& memory_;
  LateStreams& streams_;
  Stage& stage_;
  std::map<std::pair<int, int>, Queue> queues_;  // by number and device
  std::shared_ptr<int> work_token_ = std::make_shared<int>();
  std::set<int64_t> used_addresses_;
  std::vector<std::weak_ptr<Transfer>> small_transfers_;
};

}  // namespace fundal
