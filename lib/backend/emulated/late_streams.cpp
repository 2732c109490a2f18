#include "backend/emulated/late_streams.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

// A real launch queue fills up too.
constexpr std::size_t kMostPendingTasks = 1024;

}  // namespace

LateStreams::LateStreams(int devices) {
  for (int device = 0; device < devices; ++device) default_streams_.push_back(std::make_shared<Stream>(Stream{device}));
}

NativeStream LateStreams::create_stream(int device, bool blocking) {
  streams_[last_handle_ += 16] = std::make_shared<Stream>(Stream{device, blocking});
  return pointer_to(last_handle_);
}

void LateStreams::destroy_stream(Queue queue) {
  run_to(end_of(find(queue)));
  streams_.erase(address_of(queue.stream));
  busy_.erase(address_of(queue.stream));
}

void LateStreams::enqueue(Queue queue, std::function<void()> work) {
  if (!recorder_.record(queue, work)) append(queue, {{}, std::move(work)});
}

void LateStreams::sync_stream(Queue queue) {
  recorder_.before_wait(queue);
  run_to(append(queue, {}));
}

void LateStreams::sync_streams(const std::vector<Queue>& queues) {
  for (const Queue queue : queues) recorder_.before_wait(queue);
  std::vector<Mark> ends;
  ends.reserve(queues.size());
  for (const Queue queue : queues) ends.push_back(end_of(find(queue)));
  run_to_all(std::move(ends));
}

void LateStreams::sync_device(int device) {
  recorder_.before_device_wait(device);
  forget_idle();
  std::vector<Mark> ends{end_of(find(Queue{device, nullptr}))};
  for (const auto& [handle, stream] : busy_) {
    if (stream->device == device) ends.push_back(end_of(stream));
  }
  run_to_all(std::move(ends));
}

void LateStreams::wait_event(Queue queue, NativeEvent event) {
  if (!recorder_.wait_event(queue, event, find(queue)->blocking)) append(queue, {{find(event).mark}, {}});
}

NativeEvent LateStreams::create_event() {
  events_[last_handle_ += 16] = {};
  return pointer_to(last_handle_);
}

void LateStreams::destroy_event(NativeEvent event) { events_.erase(address_of(event)); }

void LateStreams::record_event(NativeEvent event, Queue queue) {
  Event& found = find(event);
  if (recorder_.record_event(event, queue)) {
    found = {};
    return;
  }
  const auto time = std::make_shared<Time>();
  found = {append(queue, {{}, [time] { *time = std::chrono::steady_clock::now(); }}), time};
}

void LateStreams::sync_event(NativeEvent event) {
  recorder_.before_wait(event);
  run_to(find(event).mark);
}

double LateStreams::seconds_between(NativeEvent start, NativeEvent stop) {
  if (!find(start).time || !find(stop).time) fail(FUNDAL_ERR_INVALID_ARGUMENT, "an event has not been recorded");
  return std::chrono::duration<double>(*find(stop).time - *find(start).time).count();
}

bool LateStreams::is_idle(Queue queue) {
  recorder_.before_wait(queue);
  return poll(end_of(find(queue)));
}

bool LateStreams::is_complete(NativeEvent event) {
  recorder_.before_wait(event);
  return poll(find(event).mark);
}

std::shared_ptr<LateStreams::Stream> LateStreams::find(Queue queue) {
  if (is_default_stream(queue.stream)) return default_streams_.at(static_cast<std::size_t>(queue.device));
  const auto found = streams_.find(address_of(queue.stream));
  if (found == streams_.end() || found->second->device != queue.device) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "emulated: {} is not a stream of device {}", address_text(queue.stream),
         queue.device);
  }
  return found->second;
}

LateStreams::Event& LateStreams::find(NativeEvent event) {
  const auto found = events_.find(address_of(event));
  if (found == events_.end()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "emulated: {} is not an event", address_text(event));
  return found->second;
}

// The default stream and the blocking streams of a device wait for each other.
LateStreams::Mark LateStreams::append(Queue queue, Task task) {
  const std::shared_ptr<Stream> stream = find(queue);
  if (is_default_stream(queue.stream)) {
    forget_idle();
    for (const auto& [handle, other] : busy_) {
      if (other->device == queue.device && other->blocking) {
        task.after.push_back(end_of(other));
      }
    }
  } else if (stream->blocking) {
    task.after.push_back(end_of(find(Queue{queue.device, nullptr})));
  }
  if (stream->pending.size() >= kMostPendingTasks) run_to({stream, stream->finished + 1});
  if (task.work) stream->latest_work = ++work_count_;
  stream->pending.push_back(std::move(task));
  if (!is_default_stream(queue.stream)) busy_.emplace(address_of(queue.stream), stream);
  return end_of(stream);
}

void LateStreams::forget_idle() {
  std::erase_if(busy_, [](const auto& entry) { return entry.second->pending.empty(); });
}

LateStreams::Mark LateStreams::end_of(const std::shared_ptr<Stream>& stream) {
  return {stream, stream->finished + std::ssize(stream->pending)};
}

void LateStreams::run_to(const Mark& mark) {
  while (mark.stream && mark.stream->finished < mark.tasks) {
    Task task = std::move(mark.stream->pending.front());
    mark.stream->pending.pop_front();
    run_to_all(std::move(task.after));
    ++mark.stream->finished;
    if (task.work) task.work();
  }
}

// The stream with the latest work goes first, so that a missing wait between two streams shows.
void LateStreams::run_to_all(std::vector<Mark> marks) {
  std::ranges::sort(marks, std::greater(), [](const Mark& mark) { return mark.stream ? mark.stream->latest_work : 0; });
  for (const Mark& mark : marks) run_to(mark);
}

bool LateStreams::poll(const Mark& mark) {
  if (!mark.stream || mark.stream->finished >= mark.tasks) return true;
  run_to({mark.stream, mark.stream->finished + 1});
  return false;
}

}  // namespace fundal
