// What libgomp does for a GPU, done for the emulated device: data clauses with their reference counts, updates and
// regions. The table changes when a directive is met; data moves in its queue's order. The caller holds the lock.
#pragma once

#include <set>

#include "interop/emulation/construct.hpp"
#include "interop/emulation/queues.hpp"

namespace fundal {

class Directives {
 public:
  explicit Directives(const Emulator& emulator)
      : emulator_(emulator), copies_(emulator.memory), stage_(emulator.memory, copies_), queues_(emulator, stage_) {}

  Stage& stage() { return stage_; }
  Queues& queues() { return queues_; }

  // With the variables that the program has declared for the device by now.
  DeviceCopies& copies(int device);

  void perform(const std::shared_ptr<Construct>& construct, int device);

  // For twins, acc_map_data and omp_target_associate_ptr.
  void lend(Span host, std::byte* device_address, int device);
  void take_back(const void* host);

  // The program is about to deallocate that memory.
  void note_deallocation(Span block);

 private:
  // What one directive has taken hold of.
  struct Held {
    Item item;
    SharedCopy copy;
  };
  using Holdings = std::vector<Held>;

  Holdings map(const Construct& construct, QueueName queue, int64_t DeviceCopy::* references);
  void unmap(const Holdings& holdings, const Construct& construct, QueueName queue);
  void end_region(const Holdings& holdings, const Construct& construct, QueueName queue);
  void exit_data(const Construct& construct, QueueName queue);
  void update(const Construct& construct, QueueName queue);
  void launch(const std::shared_ptr<Construct>& construct, QueueName queue);
  void write_pointers(const Construct& construct, QueueName queue);
  void give_device_addresses(const Construct& construct, int device);

  // Null if the item is absent, and may be.
  SharedCopy find(const Item& item, int device);
  SharedCopy overlapping(Span host);
  SharedCopy assume_declared(const Item& item, int device);
  bool is_on_device(const Item& item);
  void remove(const DeviceCopy& copy);
  void warn_once(const std::string& topic, const std::string& message);

  Emulator emulator_;
  DeviceCopies copies_;
  Stage stage_;
  Queues queues_;
  std::map<std::thread::id, std::vector<Holdings>> data_regions_;
  std::set<int64_t> attachments_;
  std::set<std::string> topics_warned_of_;
};

}  // namespace fundal
