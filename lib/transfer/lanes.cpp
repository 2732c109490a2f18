#include "transfer/lanes.hpp"

#include <exception>
#include <utility>

#include "base/cleanup.hpp"

namespace fundal {
namespace {

constexpr int64_t kLaneBytes = 2 * kStagingBufferBytes;

}  // namespace

Lanes::Lease::Lease(Lanes& lanes, int device) : lanes_(lanes), device_(device), lane_(lanes.take()) {
  Cleanup give_up([&] { lanes.put_back(std::move(lane_)); });
  try {
    signals_ = lanes.pools_.with_room([&] { return lanes.equip(*lane_, device); });
  } catch (const OutOfMemory&) {
    // Without a stream of its own, the lane does one thing at a time on the default stream.
    if (lane_->memory == nullptr || lanes.backend_.capture_of({device, nullptr}) != 0) throw;
  }
  give_up.cancel();
}

Lanes::Lease::~Lease() {
  // After a failure the GPU may still be at work on the buffers, and on the user's array.
  if (std::uncaught_exceptions() > 0) best_effort([&] { lanes_.backend_.sync_stream(queue()); });
  best_effort([&] { lanes_.put_back(std::move(lane_)); });
}

void Lanes::Lease::mark(std::size_t number) {
  if (signals_.stream != nullptr) lanes_.backend_.record_event(signals_.buffer_done[number], queue());
}

void Lanes::Lease::wait(std::size_t number) {
  if (signals_.stream != nullptr) {
    lanes_.backend_.sync_event(signals_.buffer_done[number]);
  } else {
    lanes_.backend_.sync_stream(queue());
  }
}

int64_t Lanes::bytes() const { return equipped_ * kLaneBytes; }

void Lanes::release() {
  const std::scoped_lock lock(mutex_);
  for (; !idle_.empty(); idle_.pop_back(), --count_) dismantle(*idle_.back());
  returned_.notify_all();
}

std::unique_ptr<Lanes::Lane> Lanes::take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return !idle_.empty() || (count_ + 1) * kLaneBytes <= kMostStagingBytes; });
  if (idle_.empty()) {
    idle_.push_back(std::make_unique<Lane>());
    ++count_;
  }
  std::unique_ptr<Lane> lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void Lanes::put_back(std::unique_ptr<Lane> lane) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(lane));
  returned_.notify_one();
}

// Picks up where an earlier, failed attempt left off.
Lanes::Signals Lanes::equip(Lane& lane, int device) {
  Signals& signals = lane.per_device[device];
  if (lane.memory == nullptr) {
    lane.memory = static_cast<std::byte*>(backend_.allocate({Space::pinned, device}, kLaneBytes));
    if (lane.memory == nullptr) throw OutOfMemory(FUNDAL_ERR_BACKEND, "no memory can be pinned for staging");
    ++equipped_;
  }
  if (signals.stream == nullptr) signals.stream = backend_.create_stream(device, FUNDAL_STREAM_NON_BLOCKING, 0);
  for (NativeEvent& event : signals.buffer_done) {
    if (event == nullptr) event = backend_.create_event(device, FUNDAL_EVENT_NO_TIMING);
  }
  return signals;
}

// A failure leaves a lane that equip() can complete.
void Lanes::dismantle(Lane& lane) {
  for (auto& [device, signals] : lane.per_device) {
    for (NativeEvent& event : signals.buffer_done) {
      if (event != nullptr) backend_.destroy_event(event);
      event = nullptr;
    }
    pools_.forget({device, signals.stream}, true);
    if (signals.stream != nullptr) backend_.destroy_stream({device, signals.stream});
    signals.stream = nullptr;
  }
  if (lane.memory == nullptr) return;
  backend_.release({Space::pinned, lane.per_device.begin()->first}, lane.memory);
  --equipped_;
}

}  // namespace fundal
