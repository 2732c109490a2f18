#include "runtime/streams.hpp"

#include <algorithm>

#include "base/cleanup.hpp"

namespace fundal {
namespace {

constexpr std::size_t kMostRetired = 64;

void require_flags(unsigned flags, unsigned known) {
  if ((flags & ~known) != 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "flags={} has bits outside {}", flags, known);
}

}  // namespace

fundal_stream Streams::create_stream(unsigned flags, int priority) {
  require_flags(flags, FUNDAL_STREAM_NON_BLOCKING);
  const int device = backend_.current_device();
  pools_.note_use(device);
  const PriorityRange range = backend_.priority_range();
  const int clamped = std::clamp(priority, range.most_urgent, range.least_urgent);
  return streams_.add({{device, backend_.create_stream(device, flags, clamped)}, true});
}

fundal_stream Streams::wrap_stream(NativeStream native, unsigned flags) {
  require_flags(flags, FUNDAL_WRAP_TAKE_OWNERSHIP);
  if (flags != 0 && is_default_stream(native)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the stream is null or a default stream, which cannot be owned or destroyed");
  }
  refuse_retired(native, "stream");
  const auto known = streams_.find_if([&](const Stream& other) { return other.owned && other.queue.stream == native; });
  const int device = known ? known->queue.device : backend_.current_device();
  pools_.note_use(device);
  return streams_.add({{device, native}, flags != 0});
}

void Streams::destroy(fundal_stream stream) {
  const Stream found = streams_.get(stream);
  if (found.owned) backend_.sync_stream(found.queue);
  streams_.remove(stream);
  pools_.forget(found.queue, found.owned);
  if (!found.owned) return;
  streams_.remove_if([&](const Stream& other) { return other.queue.stream == found.queue.stream; });
  retire({found.queue.stream, [this, found] { backend_.destroy_stream(found.queue); }});
}

OptionalStream Streams::find(fundal_stream stream) {
  return stream == nullptr ? std::nullopt : std::optional(streams_.get(stream).queue);
}

Queue Streams::queue(fundal_stream stream) {
  return stream == nullptr ? Queue{backend_.current_device(), nullptr} : streams_.get(stream).queue;
}

fundal_event Streams::create_event(unsigned flags) {
  require_flags(flags, FUNDAL_EVENT_BLOCKING_SYNC | FUNDAL_EVENT_NO_TIMING);
  const int device = backend_.current_device();
  return events_.add({backend_.create_event(device, flags), device, (flags & FUNDAL_EVENT_NO_TIMING) == 0, true});
}

fundal_event Streams::wrap_event(NativeEvent native, unsigned flags) {
  require_flags(flags, FUNDAL_WRAP_TAKE_OWNERSHIP);
  if (native == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the event is null: it has not been created");
  refuse_retired(native, "event");
  Event event = events_.find_if([&](const Event& other) { return other.native == native; })
                    .value_or(Event{native, std::nullopt, true, false});
  event.owned = flags != 0;
  return events_.add(event);
}

void Streams::destroy(fundal_event event) {
  const Event found = events_.remove(event);
  if (!found.owned) return;
  events_.remove_if([&](const Event& other) { return other.native == found.native; });
  retire({found.native, [this, found] { backend_.destroy_event(found.native); }});
}

void Streams::record(fundal_event event, fundal_stream stream) {
  const Event found = events_.get(event);
  const Queue target = stream == nullptr && found.device ? Queue{*found.device, nullptr} : queue(stream);
  if (found.device && *found.device != target.device) {
    fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the event is on device {} and the stream on device {}", *found.device,
         target.device);
  }
  backend_.record_event(found.native, target);
}

double Streams::seconds_between(fundal_event start, fundal_event stop) {
  const Event first = events_.get(start);
  const Event last = events_.get(stop);
  if (!first.timed || !last.timed) fail(FUNDAL_ERR_INVALID_ARGUMENT, "an event was created without timing");
  backend_.sync_event(first.native);
  backend_.sync_event(last.native);
  return backend_.seconds_between(first.native, last.native);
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
