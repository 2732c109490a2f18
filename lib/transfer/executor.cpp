#include "transfer/executor.hpp"

#include <cstring>
#include <memory>

#include "base/text.hpp"
#include "kernels/cpu/cpu_copy.hpp"
#include "report/log.hpp"
#include "system/cores.hpp"
#include "views/overlap.hpp"
#include "views/replication.hpp"

namespace fundal {
namespace {

bool changes_nothing(const StridedCopy& copy) {
  return copy.dst == copy.src && copy.conversion == Conversion::none &&
         std::ranges::all_of(copy.axes, [](const Axis& axis) { return axis.dst_stride == axis.src_stride; });
}

// In device memory, or pinned if the device is full.
std::pair<std::shared_ptr<Scratch>, Place> scratch_for_kernels(Pools& pools, int device, int64_t bytes,
                                                               OptionalStream user, const char* purpose) {
  for (const Space space : {Space::device, Space::pinned}) {
    const Place place{space, device};
    const auto scratch = scratch_for(pools, place, bytes, user);
    if (scratch->data() != nullptr) return {scratch, place};
  }
  fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "a {} of {} not allocated: device {} and the host are out of memory", purpose,
       size_text(bytes), device);
}

}  // namespace

void Executor::copy(const StridedCopy& copy, Endpoints ends, OptionalStream stream) {
  require_capturable(ends, stream);
  if (changes_nothing(copy)) {
    if (!stream) wait_for_earlier_work(ends, stream);
  } else if (overlap(copy, Side::dst, copy, Side::src) == Overlap::no) {
    copy_disjoint(copy, ends, stream);
  } else {
    copy_through_temporary(copy, ends, stream);
  }
}

void Executor::copy_disjoint(const StridedCopy& copy, Endpoints ends, OptionalStream stream) {
  const Circumstances circumstances{backend_.traits().has_own_memory, stream.has_value(),
                                    have_peer_access(ends, stream), workers_.threads()};
  const auto launch = [&](Queue queue) { launcher_.copy(copy, ends, queue); };
  hint_at_pinning(copy, ends);
  switch (choose_route(copy, ends, circumstances)) {
    case Route::cpu:
      wait_for_earlier_work(ends, stream);
      copy_on_cpu(copy, workers_);
      break;
    case Route::engine:
      in_order(ends, stream, launch);
      break;
    case Route::vendor_staged:
      // Even on a stream, as the runtime need not have touched the pageable side when it returns.
      run_and_wait(backend_, stream && can_serve(*stream, ends) ? *stream : blocking_queue(ends, stream), launch);
      break;
    case Route::staged:
      wait_for_earlier_work(ends, stream);
      staging_.copy(copy, ends);
      break;
  }
}

void Executor::hint_at_pinning(const StridedCopy& copy, Endpoints ends) {
  // More than a program makes as it starts and ends.
  constexpr int kCopiesBeforeHint = 16;
  constexpr int64_t kLargeBytes = 16 * MiB;
  const bool is_slow = ends.any_in(Space::pageable) && ends.any_on_gpu() && backend_.traits().has_own_memory &&
                       workers_.threads() == 1 && copy.bytes() >= kLargeBytes;
  if (!is_slow || slow_copies_ >= kCopiesBeforeHint) return;
  if (++slow_copies_ != kCopiesBeforeHint) return;
  const cpu_set_t cores = process_cores();
  if (CPU_COUNT(&cores) > 1) return;  // the one thread is the user's own choice
  log(LogLevel::warn,
      "this process keeps copying large ordinary arrays to or from the GPU with one core, which is slow. Pin them with "
      "dev_pin (in C, fundal_pin), or give each rank more cores, as with mpirun --bind-to none or srun "
      "--cpus-per-task");
}

void Executor::copy_through_temporary(const StridedCopy& copy, Endpoints ends, OptionalStream stream) {
  // The sides share memory, so they differ only where one of them is partly pinned.
  const Temporary buffer = temporary_beside(ends.any_in(Space::pageable) ? Endpoint{} : ends.src, copy.bytes(), stream);
  const TwoSteps steps = through_buffer(copy, buffer.data, Side::src);
  copy_disjoint(steps.to_buffer, {buffer.end, ends.src}, stream);
  copy_disjoint(steps.from_buffer, {ends.dst, buffer.end}, stream);
}

bool Executor::are_within_reach(Endpoints ends) const {
  return !backend_.traits().has_own_memory ||
         !(ends.on_two_devices() || (ends.any_on_gpu() && ends.any_in(Space::pageable)));
}

Temporary Executor::temporary_beside(Endpoint other, int64_t bytes, OptionalStream stream) {
  const Endpoints ends{other, other};
  if (other.place.on_gpu() || (stream && other.place.space == Space::pinned)) {
    const OptionalStream user = stream && can_serve(*stream, ends) ? stream : std::nullopt;
    const auto [scratch, place] = scratch_for_kernels(pools_, device_for(ends, stream), bytes, user, "temporary");
    return {scratch->data(), {place}, scratch};
  }
  // Work on pageable memory is over when its call returns, so this can go straight after.
  const std::shared_ptr<std::byte[]> memory =
      std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(bytes));
  return {memory.get(), {}, memory};
}

void Executor::run_kernels(Endpoints ends, OptionalStream stream, Return when,
                           const std::function<void(const Runner&)>& work) {
  require_capturable(ends, stream);
  const bool is_queued_pinned = stream && !ends.any_in(Space::pageable);
  if (backend_.traits().has_own_memory && !ends.any_on_gpu() && !is_queued_pinned) {
    wait_for_earlier_work(ends, stream);
    work(Runner(backend_, pools_, workers_, std::nullopt, false));
    return;
  }
  const auto enqueue = [&](Queue queue) {
    work(Runner(backend_, pools_, workers_, queue, ends.any_in(Space::pinned)));
  };
  if (when == Return::when_done && stream && can_serve(*stream, ends)) {
    require_uncaptured(*stream, "waiting for a result");
    run_and_wait(backend_, *stream, enqueue);
  } else {
    in_order(ends, stream, enqueue);
  }
}

void Executor::fill(const StridedCopy& target, Endpoint end, std::span<const std::byte> element,
                    OptionalStream stream) {
  const Endpoints ends{end, end};
  require_capturable(ends, stream);
  const bool on_gpu = end.place.on_gpu() || (stream && end.place.space == Space::pinned);
  if (!on_gpu) {
    wait_for_earlier_work(ends, stream);
    std::memmove(target.dst, element.data(), element.size());
    for (const StridedCopy& step : replication_steps(target, std::ssize(element))) copy_on_cpu(step, workers_);
    return;
  }

  in_order(ends, stream, [&](Queue queue) { launcher_.fill(target, end, element, queue); });
}

Table Executor::make_table(int device, std::span<const std::byte> values) {
  const auto [memory, place] = scratch_for_kernels(pools_, device, std::ssize(values), std::nullopt, "plan");
  const StridedCopy copy{memory->data(), values.data(), std::ssize(values)};
  if (place.space == Space::pinned || !backend_.traits().has_own_memory) {
    copy_on_cpu(copy, workers_);
  } else if (backend_.capture_of({place.device, nullptr}) != 0) {
    staging_.copy(copy, {{place}, {}});
  } else {
    copy_disjoint(copy, {{place}, {}}, std::nullopt);
  }
  return {memory, launcher_.for_kernels(copy, {{place}, {}}, device).dst};
}

int Executor::device_for(Endpoints ends, OptionalStream stream) {
  if (stream && can_serve(*stream, ends)) return stream->device;
  const std::optional<int> device = natural_device(ends);
  return device ? *device : device_choice_.current();
}

// Before anything is queued, so that a refused copy leaves nothing of itself in the graph. The host back end could
// record any copy, but a program should not find out on its first GPU that it may not.
void Executor::require_capturable(Endpoints ends, OptionalStream stream) {
  if (!stream || stream->capture == 0) return;
  if (ends.any_in(Space::pageable)) require_uncaptured(*stream, "using host memory that is not pinned");
  if (!can_serve(*stream, ends)) require_uncaptured(*stream, "using another device's memory");
  if (ends.on_two_devices() && !have_peer_access(ends, stream)) {
    require_uncaptured(*stream, "copying between devices that are not peers");
  }
}

// The default stream, which follows the program's other blocking streams by itself.
Queue Executor::blocking_queue(Endpoints ends, OptionalStream stream) {
  if (stream) waits_.for_stream(*stream);
  if (ends.on_two_devices()) waits_.for_stream({ends.src.place.device, nullptr});
  const Queue queue{device_for(ends, std::nullopt), nullptr};
  require_uncaptured(waits_.as_of_now(queue), "a call without a stream");
  return queue;
}

void Executor::wait_for_earlier_work(Endpoints ends, OptionalStream stream) {
  const bool gpu_can_reach =
      ends.any_on_gpu() || ends.any_in(Space::pinned) || ends.dst.partly_pinned || ends.src.partly_pinned;
  if (stream && can_serve(*stream, ends)) {
    backend_.sync_stream(*stream);
  } else if (gpu_can_reach) {
    backend_.sync_stream(blocking_queue(ends, stream));
  }
}

bool Executor::have_peer_access(Endpoints ends, OptionalStream stream) {
  if (!ends.on_two_devices()) return false;
  std::pair worker_and_peer(ends.dst.place.device, ends.src.place.device);
  if (stream && stream->device == worker_and_peer.second) std::swap(worker_and_peer.first, worker_and_peer.second);

  const std::scoped_lock lock(peers_mutex_);
  if (!peers_.contains(worker_and_peer)) {
    pools_.note_peer_access();
    peers_.emplace(worker_and_peer, backend_.engine().enable_peer(worker_and_peer.first, worker_and_peer.second));
  }
  return peers_[worker_and_peer];
}

}  // namespace fundal
