#include "backend/recorder.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace fundal {

int64_t Recorder::capture_of(Queue queue) const {
  const std::shared_ptr<Capture> capture = capture_involving(queue);
  return capture ? capture->number : 0;
}

void Recorder::begin(Queue queue, bool is_blocking) {
  members_[queue.stream] = {std::make_shared<Capture>(Capture{++captures_begun_, queue}), is_blocking};
}

NativeGraph Recorder::end(Queue queue) {
  Member origin = members_.at(queue.stream);
  Capture& capture = *origin.capture;
  bool all_joined = true;
  for (auto next = members_.begin(); next != members_.end();) {
    const auto other = next++;
    if (other->second.capture != origin.capture) continue;
    all_joined = all_joined && origin.progress[other->first] == other->second.progress[other->first];
    members_.erase(other);
  }
  std::erase_if(marks_, [&](const auto& mark) { return mark.second.capture == origin.capture; });

  if (capture.is_spoilt) fail(FUNDAL_ERR_BACKEND, "the capture was spoilt by an earlier call");
  if (!all_joined) fail(FUNDAL_ERR_BACKEND, "the capture has unjoined work: make its stream wait for the others");
  graphs_[&capture] = origin.capture;
  return &capture;
}

void Recorder::hold(Queue queue, std::shared_ptr<void> token) {
  members_.at(queue.stream).capture->tokens.push_back(std::move(token));
}

bool Recorder::record(Queue queue, const Work& work) {
  Member* const recording = member(queue);
  if (recording == nullptr) return false;
  recording->capture->steps.push_back(work);
  ++recording->progress[queue.stream];
  return true;
}

bool Recorder::record_event(NativeEvent event, Queue queue) {
  const Member* const recording = member(queue);
  marks_.erase(event);
  if (recording != nullptr) marks_.emplace(event, *recording);
  return recording != nullptr;
}

bool Recorder::wait_event(Queue queue, NativeEvent event, bool is_blocking) {
  Member* waiter = member(queue);
  const auto mark = marks_.find(event);
  if (mark == marks_.end()) return waiter != nullptr;

  const auto& [capture, ignored, progress] = mark->second;
  if (is_default_stream(queue.stream)) spoil(*capture, "a default stream waited for one of its events");
  if (waiter == nullptr) waiter = &members_.emplace(queue.stream, Member{capture, is_blocking}).first->second;
  if (waiter->capture != capture) spoil(*waiter->capture, "it waited for another capture");
  for (const auto& [stream, steps] : progress) waiter->progress[stream] = std::max(waiter->progress[stream], steps);
  return true;
}

void Recorder::before_wait(Queue queue) {
  if (const std::shared_ptr<Capture> capture = capture_involving(queue)) spoil(*capture, "its stream was waited for");
}

void Recorder::before_wait(NativeEvent event) {
  const auto mark = marks_.find(event);
  if (mark != marks_.end()) spoil(*mark->second.capture, "one of its events was waited for");
}

void Recorder::before_device_wait(int device) {
  for (const auto& [stream, recording] : members_) {
    if (recording.capture->origin.device == device) spoil(*recording.capture, "its device was waited for");
  }
}

Recorder::Work Recorder::replay_of(NativeGraph graph) const {
  return [capture = graphs_.at(graph)] {
    for (const Work& step : capture->steps) step();
  };
}

void Recorder::destroy(NativeGraph graph) { graphs_.erase(graph); }

std::shared_ptr<Recorder::Capture> Recorder::capture_involving(Queue queue) const {
  if (!is_default_stream(queue.stream)) {
    const auto found = members_.find(queue.stream);
    return found == members_.end() ? nullptr : found->second.capture;
  }
  for (const auto& [stream, recording] : members_) {
    if (recording.is_blocking && recording.capture->origin.device == queue.device) return recording.capture;
  }
  return nullptr;
}

// Null if the queue's work is carried out.
Recorder::Member* Recorder::member(Queue queue) {
  const std::shared_ptr<Capture> capture = capture_involving(queue);
  if (!capture) return nullptr;
  if (is_default_stream(queue.stream)) spoil(*capture, "the default stream was used");
  return &members_.at(queue.stream);
}

void Recorder::spoil(Capture& capture, const char* cause) {
  capture.is_spoilt = true;
  fail(FUNDAL_ERR_BACKEND, "a graph capture has been spoilt: {}", cause);
}

}  // namespace fundal
