#include "runtime/streams.hpp"

#include <algorithm>

#include "base/cleanup.hpp"
#include "base/required.hpp"

namespace fundal {
namespace {

constexpr std::size_t kMostRetired = 64;

// CUDA's and HIP's values, which programs that call them too pass to us.
constexpr unsigned kVendorNonBlocking = 1;
constexpr unsigned kVendorBlockingSync = 1;
constexpr unsigned kVendorNoTiming = 2;

unsigned translated(unsigned flags, unsigned vendor_flag, unsigned our_flag) {
  return (flags & vendor_flag) != 0 ? (flags & ~vendor_flag) | our_flag : flags;
}

}  // namespace

fundal_stream Streams::create_stream(unsigned flags, int priority) {
  if (flags == kVendorNonBlocking) flags = FUNDAL_STREAM_NON_BLOCKING;
  require_flags(flags, FUNDAL_STREAM_NON_BLOCKING);
  if (priority == FUNDAL_STREAM_NON_BLOCKING) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "priority={} is a flag; flags come first", constant_text(priority));
  }
  const int device = device_choice_.current();
  waits_.note_use(device);
  const PriorityRange range = backend_.priority_range(device);
  const int clamped = std::clamp(priority, range.most_urgent, range.least_urgent);
  return streams_.add(pools_.with_room([&] { return backend_.create_stream(device, flags, clamped); }), true, {device});
}

fundal_stream Streams::wrap_stream(NativeStream native, unsigned flags) {
  require_flags(flags, FUNDAL_WRAP_TAKE_OWNERSHIP);
  if (flags != 0 && is_default_stream(native)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the stream is null or a default stream, which cannot be owned or destroyed");
  }
  refuse_retired(native, "stream");
  fundal_stream stream = streams_.add(native, flags != 0, {device_choice_.current()});
  const int device = streams_.get(stream).facts.device;
  waits_.note_use(device);
  if (flags != 0) waits_.watch({device, native});
  return stream;
}

fundal_stream Streams::blocking_stream() { return streams_.add(nullptr, false, {device_choice_.current(), true}); }

void Streams::destroy(fundal_stream stream) {
  const auto found = streams_.get(stream);
  const Queue doomed{found.facts.device, found.native};
  if (found.is_owner) waits_.for_stream(doomed);
  streams_.remove(stream);
  pools_.forget(doomed, found.is_owner);
  // The program may destroy a stream of its own as soon as the wrapper has gone.
  if (found.is_owner || !found.has_owner) waits_.unwatch(found.native);
  if (found.is_owner) retire({found.native, [this, doomed] { backend_.destroy_stream(doomed); }});
}

OptionalStream Streams::find(fundal_stream stream) {
  if (stream == nullptr) return std::nullopt;
  const auto found = streams_.get(stream);
  if (found.facts.blocks) return std::nullopt;
  return waits_.as_of_now({found.facts.device, found.native});
}

Queue Streams::queue(fundal_stream stream) {
  if (stream == nullptr) return waits_.as_of_now({device_choice_.current(), nullptr});
  const auto found = streams_.get(stream);
  return waits_.as_of_now({found.facts.device, found.native});
}

NativeStream Streams::native(fundal_stream stream) {
  if (stream == nullptr) return nullptr;
  const auto found = streams_.get(stream);
  if (found.has_owner) waits_.watch({found.facts.device, found.native});
  return found.native;
}

void Streams::sync(fundal_stream stream) { waits_.for_stream(queue(stream)); }

bool Streams::is_idle(fundal_stream stream) {
  const Queue asked = queue(stream);
  require_uncaptured(asked, "asking whether work is done");
  return backend_.is_idle(asked);
}

// Waiting for an event of a capture is how a stream joins it. No wait may cross a capture's edge in any other way.
void Streams::wait(fundal_stream stream, fundal_event event) {
  const Queue waiter = queue(stream);
  const auto awaited = events_.get(event);
  const int64_t capture = capture_holding(awaited.facts);
  if (waiter.stream == nullptr) require_uncaptured({0, nullptr, waiter.capture | capture}, "using the default stream");
  if (awaited.facts.recorded_on && capture != waiter.capture) {
    require_uncaptured(waiter, "waiting for an event from outside the capture");
  }
  backend_.wait_event(waiter, awaited.native);
}

fundal_event Streams::create_event(unsigned flags) {
  if (flags <= (kVendorBlockingSync | kVendorNoTiming)) {
    flags = translated(flags, kVendorBlockingSync, FUNDAL_EVENT_BLOCKING_SYNC);
    flags = translated(flags, kVendorNoTiming, FUNDAL_EVENT_NO_TIMING);
  }
  require_flags(flags, FUNDAL_EVENT_BLOCKING_SYNC | FUNDAL_EVENT_NO_TIMING);
  const int device = device_choice_.current();
  NativeEvent native = pools_.with_room([&] { return backend_.create_event(device, flags); });
  return events_.add(native, true, {device, (flags & FUNDAL_EVENT_NO_TIMING) == 0});
}

fundal_event Streams::wrap_event(NativeEvent native, unsigned flags) {
  require_flags(flags, FUNDAL_WRAP_TAKE_OWNERSHIP);
  if (native == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the event is null: it has not been created");
  refuse_retired(native, "event");
  return events_.add(native, flags != 0, {});
}

void Streams::destroy(fundal_event event) {
  const auto found = events_.get(event);
  events_.remove(event);
  if (found.is_owner) retire({found.native, [this, found] { backend_.destroy_event(found.native); }});
}

void Streams::record(fundal_event event, fundal_stream stream) {
  auto found = events_.get(event);
  const std::optional<int> device = found.facts.device;
  const Queue target = stream == nullptr && device ? waits_.as_of_now({*device, nullptr}) : queue(stream);
  if (device && *device != target.device) {
    fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the event is on device {} and the stream on device {}", *device, target.device);
  }
  if (target.stream == nullptr) require_uncaptured(target, "using the default stream");
  backend_.record_event(found.native, target);
  found.facts.recorded_on = target;
  events_.set_facts(event, found.facts);
}

void Streams::sync(fundal_event event) { backend_.sync_event(awaitable(event)); }

bool Streams::is_complete(fundal_event event) { return backend_.is_complete(awaitable(event)); }

double Streams::seconds_between(fundal_event start, fundal_event stop) {
  NativeEvent first = awaitable(start);
  NativeEvent last = awaitable(stop);
  if (!events_.get(start).facts.timed || !events_.get(stop).facts.timed) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "an event was created without timing");
  }
  backend_.sync_event(first);
  backend_.sync_event(last);
  return backend_.seconds_between(first, last);
}

// The capture that the event was last recorded in, if that is still under way.
int64_t Streams::capture_holding(const Event& event) {
  const int64_t capture = event.recorded_on ? event.recorded_on->capture : 0;
  return capture != 0 && waits_.is_under_way(*event.recorded_on) ? capture : 0;
}

NativeEvent Streams::awaitable(fundal_event event) {
  const auto found = events_.get(event);
  if (capture_holding(found.facts) != 0) require_uncaptured(*found.facts.recorded_on, "waiting for a captured event");
  return found.native;
}

bool Streams::finish_retiring() {
  const std::scoped_lock lock(retired_mutex_);
  for (; !retired_.empty(); retired_.pop_front()) retired_.front().destroy();
  return streams_.is_empty() && events_.is_empty();
}

void Streams::retire(Retired retired) {
  const std::scoped_lock lock(retired_mutex_);
  retired_.push_back(std::move(retired));
  if (retired_.size() <= kMostRetired) return;
  best_effort(retired_.front().destroy);
  retired_.pop_front();
}

void Streams::refuse_retired(void* native, const char* kind) {
  const std::scoped_lock lock(retired_mutex_);
  if (std::ranges::find(retired_, native, &Retired::native) == retired_.end()) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} {} has been destroyed", kind, address_text(native));
}

}  // namespace fundal
