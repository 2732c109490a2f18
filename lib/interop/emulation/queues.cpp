#include "interop/emulation/queues.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "fundal_gomp.h"

namespace fundal {

// It does not wait for the default stream, nor that for it: OpenACC promises neither.
Queue Queues::stream_of(QueueName queue) {
  if (queue.number < FUNDAL_GOMP_DEFAULT_QUEUE)
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "async({}) is no queue", queue.number);
  Queue& stream = queues_[{queue.number, queue.device}];
  if (stream.stream == nullptr) stream = {queue.device, streams_.create_stream(queue.device, false)};
  return stream;
}

void Queues::submit(QueueName queue, std::function<void()> work) {
  if (queue.number == FUNDAL_GOMP_NO_QUEUE) {
    work();
    return;
  }
  streams_.enqueue(stream_of(queue), [this, work = std::move(work), token = work_token_] {
    const Stage::Interval interval(stage_);
    work();
  });
}

void Queues::upload(QueueName queue, const SharedCopy& copy, Span host) {
  submit(queue, [transfer = begin_transfer(queue, copy, host)] {
    const auto& [to, span, value] = *transfer;
    std::copy_n(value.empty() ? pointer_to(span.begin) : value.data(), span.size(), to->bytes_for(span.begin));
  });
}

void Queues::download(QueueName queue, const SharedCopy& copy, Span host) {
  submit(queue, [this, transfer = begin_transfer(queue, copy, host)] { deliver(*transfer); });
}

std::shared_ptr<Queues::Transfer> Queues::begin_transfer(QueueName queue, const SharedCopy& copy, Span host) {
  auto transfer = std::make_shared<Transfer>(Transfer{copy, host, {}});
  if (queue.number == FUNDAL_GOMP_NO_QUEUE || host.size() >= kLargeOverlayBytes ||
      memory_.locate(pointer_to(host.begin)).place.space != Space::pageable) {
    return transfer;
  }
  transfer->host_value.assign(pointer_to(host.begin), pointer_to(host.end));
  std::erase_if(small_transfers_, [](const auto& other) { return other.expired(); });
  small_transfers_.push_back(transfer);
  return transfer;
}

void Queues::deliver(const Transfer& transfer) {
  const auto& [copy, span, before] = transfer;
  const std::byte* const value = copy->bytes_for(span.begin);
  std::byte* const host = pointer_to(span.begin);
  if (!before.empty()) {
    // Other transfers of the same variable are to find the new value.
    for (const auto& queued : small_transfers_) {
      const std::shared_ptr<Transfer> other = queued.lock();
      if (!other || other.get() == &transfer || !other->host.overlaps(span)) continue;
      const Span shared{std::max(span.begin, other->host.begin), std::min(span.end, other->host.end)};
      const auto theirs = other->host_value.begin() + (shared.begin - other->host.begin);
      if (std::equal(theirs, theirs + shared.size(), before.begin() + (shared.begin - span.begin))) {
        std::copy_n(copy->bytes_for(shared.begin), shared.size(), theirs);
      }
    }
    // If the host has written there since, the variable has gone and its place is another's.
    allow_access(span);
    if (!std::equal(before.begin(), before.end(), host)) return;
  }
  // A constant may lie in memory that cannot be written.
  if (!std::equal(value, value + span.size(), host)) std::copy_n(value, span.size(), host);
}

void Queues::wait(int number, QueueName waiter) {
  if (waiter.number == FUNDAL_GOMP_NO_QUEUE) return streams_.sync_streams(streams_named(number));
  for (const Queue awaited : streams_named(number)) {
    if (const Queue waiting = stream_of(waiter); waiting.stream != awaited.stream) {
      NativeEvent event = streams_.create_event();
      streams_.record_event(event, awaited);
      streams_.wait_event(waiting, event);
      streams_.destroy_event(event);
    }
  }
}

bool Queues::is_idle(int number) {
  return std::ranges::all_of(streams_named(number), [&](Queue queue) { return streams_.is_idle(queue); });
}

void Queues::finish_all() {
  if (has_work()) wait(FUNDAL_GOMP_EVERY_QUEUE, {0, FUNDAL_GOMP_NO_QUEUE});
}

std::vector<Queue> Queues::streams_named(int number) const {
  std::vector<Queue> found;
  for (const auto& [name, queue] : queues_) {
    if (number == FUNDAL_GOMP_EVERY_QUEUE || number == name.first) found.push_back(queue);
  }
  return found;
}

void Queues::note_use(Span host) {
  if (has_work()) {
    used_addresses_.insert(host.begin);
  } else {
    used_addresses_.clear();
  }
}

bool Queues::may_use(Span host) const {
  const auto next = used_addresses_.lower_bound(host.begin);
  return has_work() && next != used_addresses_.end() && *next < host.end;
}

}  // namespace fundal
