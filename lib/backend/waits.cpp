#include "backend/waits.hpp"

#include "base/text.hpp"

namespace fundal {

void require_uncaptured(Queue queue, const char* what) {
  if (queue.capture == 0) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT,
       "{} is not possible while {} being captured into a graph; do it before or after. The capture goes on", what,
       queue.stream == nullptr ? "a blocking stream is" : "the stream is");
}

Queue Waits::as_of_now(Queue queue) {
  queue.capture = backend_.capture_of(queue);
  // The null stream speaks for the other default streams.
  if (queue.capture != 0 && !is_default_stream(queue.stream)) {
    const std::scoped_lock lock(mutex_);
    watched_.try_emplace(queue.stream, Watched{queue.device, false});
    any_watched_ = true;
  }
  return queue;
}

bool Waits::is_under_way(Queue seen) {
  const std::scoped_lock lock(mutex_);
  return (is_default_stream(seen.stream) || watched_.contains(seen.stream)) &&
         backend_.capture_of(seen) == seen.capture;
}

void Waits::watch(Queue queue) {
  const std::scoped_lock lock(mutex_);
  watched_[queue.stream] = {queue.device, true};
  any_watched_ = true;
}

void Waits::unwatch(NativeStream stream) {
  const std::scoped_lock lock(mutex_);
  watched_.erase(stream);
  any_watched_ = !watched_.empty();
}

Queue Waits::begin_capture(Queue queue) {
  const std::scoped_lock no_wait_under_way(beginning_);
  backend_.begin_capture(queue);
  return as_of_now(queue);
}

void Waits::note_use(int device) {
  std::atomic<bool>& used = used_[static_cast<std::size_t>(device)];
  if (!used.load(std::memory_order_relaxed)) used = true;
}

template <class Action>
void Waits::for_each_used(int device, Action action) {
  if (device != FUNDAL_ALL_DEVICES) {
    action(device);
    return;
  }
  for (std::size_t number = 0; number < used_.size(); ++number) {
    if (used_[number]) action(static_cast<int>(number));
  }
}

bool Waits::try_device(int device) {
  return unless_capturing(device, [&] { for_each_used(device, [&](int number) { backend_.sync_device(number); }); });
}

void Waits::for_device(int device) {
  if (try_device(device)) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT,
       "waiting for the device is not possible while one of its streams is being captured into a graph; do it before "
       "or after. The capture goes on");
}

void Waits::for_stream(Queue queue) {
  require_uncaptured(as_of_now(queue), "waiting");
  backend_.sync_stream(queue);
}

bool Waits::is_capturing(int device) {
  // In ROCm 6.2 and 6.3, a wait for one device spoils the captures of all.
  if (std::string_view(backend_.traits().platform) == "rocm") device = FUNDAL_ALL_DEVICES;
  bool found = false;
  for_each_used(device, [&](int number) { found = found || backend_.capture_of({number, nullptr}) != 0; });
  if (found || !any_watched_) return found;

  const std::scoped_lock lock(mutex_);
  for (auto next = watched_.begin(); next != watched_.end();) {
    const auto entry = next++;
    const auto& [stream, watched] = *entry;
    if (device != FUNDAL_ALL_DEVICES && device != watched.device) continue;
    if (backend_.capture_of({watched.device, stream}) != 0) return true;
    if (!watched.for_good) watched_.erase(entry);
  }
  any_watched_ = !watched_.empty();
  return false;
}

}  // namespace fundal
