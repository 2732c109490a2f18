#include "backend/emulated/emulated_backend.hpp"

#include <atomic>
#include <mutex>
#include <set>

#include "backend/emulated/cpu_kernels.hpp"
#include "backend/emulated/hidden_memory.hpp"
#include "backend/emulated/late_streams.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

std::atomic<int64_t> calls_until_failure{0};
std::atomic<bool> allocations_refused{false};
thread_local int device_of_thread = 0;

class EmulatedBackend final : public Backend, private Engine {
 public:
  explicit EmulatedBackend(int devices) : devices_(devices), memory_(devices), streams_(devices) {}

  [[nodiscard]] const char* name() const override { return "emulated"; }
  Engine* engine() override { return this; }

  [[nodiscard]] int device_count() const override { return devices_; }
  int current_device() override { return device_of_thread; }

  void set_current_device(int device) override {
    const auto call = enter();
    device_of_thread = device;
  }

  DeviceNames names(int device) override { return {text("Emulated GPU {}", device), "libfundal", "emulated"}; }

  DeviceMemory memory(int device) override {
    const auto call = enter();
    return {memory_.free_bytes(device), kEmulatedDeviceBytes};
  }

  void sync_device(int device) override {
    const auto call = enter();
    streams_.sync_device(device);
  }

  void* allocate(Place place, int64_t bytes) override {
    const auto call = enter();
    return allocations_refused ? nullptr : memory_.allocate(place, bytes);
  }

  void release(Place /*place*/, void* memory) override {
    const auto call = enter();
    // As cudaFree does; pending work holds addresses that are about to be unmapped.
    for (int device = 0; device < devices_; ++device) streams_.sync_device(device);
    memory_.release(memory);
  }

  void pin(void* host, int64_t bytes) override {
    const auto call = enter();
    memory_.pin(host, bytes);
  }

  void unpin(void* host) override {
    const auto call = enter();
    memory_.unpin(host);
  }

  Place locate(const void* address) override {
    const auto call = enter();
    return memory_.locate(address);
  }

  PriorityRange priority_range() override { return {0, -5}; }

  NativeStream create_stream(int device, unsigned flags, int /*priority*/) override {
    const auto call = enter();
    return streams_.create_stream(device, (flags & FUNDAL_STREAM_NON_BLOCKING) == 0);
  }

  void destroy_stream(Queue queue) override { on_streams(&LateStreams::destroy_stream, queue); }
  void sync_stream(Queue queue) override { on_streams(&LateStreams::sync_stream, queue); }
  bool is_idle(Queue queue) override { return on_streams(&LateStreams::is_idle, queue); }
  void wait_event(Queue queue, NativeEvent event) override { on_streams(&LateStreams::wait_event, queue, event); }

  NativeEvent create_event(int /*device*/, unsigned /*flags*/) override {
    return on_streams(&LateStreams::create_event);
  }
  void destroy_event(NativeEvent event) override { on_streams(&LateStreams::destroy_event, event); }
  void record_event(NativeEvent event, Queue queue) override { on_streams(&LateStreams::record_event, event, queue); }
  void sync_event(NativeEvent event) override { on_streams(&LateStreams::sync_event, event); }
  bool is_complete(NativeEvent event) override { return on_streams(&LateStreams::is_complete, event); }
  double seconds_between(NativeEvent start, NativeEvent stop) override {
    return on_streams(&LateStreams::seconds_between, start, stop);
  }

 private:
  void copy(Queue queue, void* dst, const void* src, int64_t bytes) override {
    const auto call = enter();
    if (Span::at(dst, bytes).overlaps(Span::at(src, bytes))) fail(FUNDAL_ERR_BACKEND, "emulated: a copy overlaps");
    streams_.enqueue(queue, [to = memory_.reveal(dst, bytes), from = memory_.reveal(src, bytes), bytes] {
      std::memcpy(to, from, static_cast<std::size_t>(bytes));
    });
  }

  void copy_runs(Launch launch, const RunPlan& plan, std::byte* dst, const std::byte* src) override {
    const auto call = enter();
    streams_.enqueue(launch.queue,
                     [plan, to = reach(launch, dst), from = reach(launch, src)] { emulate_runs(plan, to, from); });
  }

  void copy_tiles(Launch launch, const TilePlan& plan, std::byte* dst, const std::byte* src) override {
    const auto call = enter();
    streams_.enqueue(launch.queue,
                     [plan, to = reach(launch, dst), from = reach(launch, src)] { emulate_tiles(plan, to, from); });
  }

  void fill(Launch launch, const FillPlan& plan, std::byte* dst) override {
    const auto call = enter();
    streams_.enqueue(launch.queue, [plan, to = reach(launch, dst)] { emulate_fill(plan, to); });
  }

  void copy_batch(Launch launch, const BatchJob* jobs, int count, int blocks) override {
    const auto call = enter();
    streams_.enqueue(launch.queue, [=, this, table = reinterpret_cast<const BatchJob*>(reach(launch, jobs))] {
      for (int block = 0; block < blocks; ++block) {
        const BatchJob& job = job_of_block(table, count, block);
        emulate_run_block(job.plan, reach(launch, job.dst), reach(launch, job.src), block - job.first_block);
      }
    });
  }

  bool enable_peer(int device, int peer) override {
    const auto call = enter();
    if (device / 2 != peer / 2) return false;
    peers_.emplace(device, peer);
    return true;
  }

  std::byte* kernel_address(int /*device*/, const void* pinned) override { return pointer_to(address_of(pinned)); }

  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex_);
    if (calls_until_failure > 0 && calls_until_failure.fetch_sub(1) == 1)
      fail(FUNDAL_ERR_BACKEND, "emulated: injected failure");
    return lock;
  }

  template <class Result, class... Args>
  Result on_streams(Result (LateStreams::*method)(Args...), Args... arguments) {
    const auto call = enter();
    return (streams_.*method)(arguments...);
  }

  std::byte* reach(Launch launch, const void* address) {
    const Place place = memory_.locate(address);
    const int device = launch.queue.device;
    const bool foreign =
        place.space == Space::device && place.device != device && !peers_.contains({device, place.device});
    if (place.space == Space::pageable || foreign) {
      fail(FUNDAL_ERR_BACKEND, "emulated: a kernel on device {} cannot reach {}", device, address_text(address));
    }
    return memory_.reveal(address, 1);
  }

  int devices_;
  std::mutex mutex_;
  HiddenMemory memory_;
  LateStreams streams_;
  std::set<std::pair<int, int>> peers_;
};

}  // namespace

std::unique_ptr<Backend> open_emulated_backend(int devices) { return std::make_unique<EmulatedBackend>(devices); }

int64_t fail_emulated_call(int64_t nth) { return calls_until_failure.exchange(nth); }

void refuse_emulated_allocations(bool refuse) { allocations_refused = refuse; }

}  // namespace fundal
