#include "backend/emulated/emulated_backend.hpp"

#include <mutex>
#include <set>

#include "backend/emulated/call_lock.hpp"
#include "base/text.hpp"
#include "kernels/cpu/cpu_blocks.hpp"
#include "kernels/kernel_list.hpp"

namespace fundal {
namespace {

constexpr Traits kTraits{"emulated", "emulated", true, false};

// Some GPUs have their own addresses for pinned memory. So does this one, so that tests notice where we forget that.
constexpr int64_t kPinnedShift = int64_t{1} << 60;

thread_local int device_of_thread = 0;

bool are_peers(int device, int other) { return device / 2 == other / 2; }

class EmulatedBackend final : public Backend, private Engine {
 public:
  explicit EmulatedBackend(int devices) : devices_(devices), memory_(devices), streams_(devices) {}

  Emulator insides() { return {lock_.mutex, memory_, streams_}; }

  [[nodiscard]] const Traits& traits() const override { return kTraits; }
  Engine& engine() override { return *this; }

  [[nodiscard]] int device_count() const override { return devices_; }
  int current_device() override { return device_of_thread; }

  void set_current_device(int device) override {
    const auto call = enter();
    device_of_thread = device;
  }

  DeviceNames names(int device) override {
    return {text("Emulated GPU {}", device), "libfundal", "emulated", text("emulated {}", device)};
  }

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
    return memory_.allocate(place, bytes);
  }

  void release(Place place, void* memory) override {
    const auto call = enter();
    // As cudaFree does; pending work holds addresses that are about to be unmapped.
    for (int device = 0; device < devices_; ++device) {
      if (place.space != Space::device || device == place.device || peers_.contains({device, place.device}))
        streams_.sync_device(device);
    }
    memory_.release(memory);
  }

  void pin(int device, void* host, int64_t bytes) override {
    const auto call = enter();
    require_room(device, "pinning");
    memory_.pin(host, bytes);
  }

  void unpin(int /*device*/, void* host) override {
    const auto call = enter();
    memory_.unpin(host);
  }

  SharingKey share(int /*device*/, void* memory) override {
    const auto call = enter();
    return memory_.share(memory);
  }

  void* open_shared(int device, const SharingKey& key) override {
    const auto call = enter();
    if (!are_peers(device, HiddenMemory::device_of(key)))
      fail(FUNDAL_ERR_BACKEND, "emulated: the devices are not peers");
    return memory_.open_shared(device, key);
  }

  void close_shared(int device, void* memory) override { release({Space::device, device}, memory); }

  Region locate(const void* address) override {
    const auto call = enter();
    return memory_.locate(address);
  }

  PriorityRange priority_range(int /*device*/) override { return {0, -5}; }

  NativeStream create_stream(int device, unsigned flags, int /*priority*/) override {
    const auto call = enter();
    require_room(device, "creating a stream");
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

  int64_t capture_of(Queue queue) override {
    const std::scoped_lock lock(lock_.mutex);
    return streams_.recorder().capture_of(queue);
  }

  void begin_capture(Queue queue) override { on_streams(&LateStreams::begin_capture, queue); }

  NativeGraph end_capture(Queue queue) override {
    const std::scoped_lock lock(lock_.mutex);
    return streams_.recorder().end(queue);
  }

  void launch_graph(Queue queue, NativeGraph graph) override {
    const auto call = enter();
    streams_.enqueue(queue, streams_.recorder().replay_of(graph));
  }

  void destroy_graph(int /*device*/, NativeGraph graph) override {
    const auto call = enter();
    streams_.recorder().destroy(graph);
  }

  void hold_for_capture(Queue queue, std::shared_ptr<void> token) override {
    const auto call = enter();
    streams_.recorder().hold(queue, std::move(token));
  }

 private:
  // A real driver keeps its own records in device memory.
  void require_room(int device, const char* action) {
    if (memory_.free_bytes(device) < 2 * MiB)
      throw OutOfMemory(FUNDAL_ERR_BACKEND, text("emulated: {} ran out of memory", action));
  }

  void copy(Queue queue, const StridedCopy& copy) override {
    const auto call = enter();
    if (!copy.is_flat() || copy.span(Side::dst).overlaps(copy.span(Side::src))) {
      fail(FUNDAL_ERR_BACKEND, "emulated: a copy overlaps, or has gaps");
    }
    streams_.enqueue(queue, [to = memory_.reveal(copy.dst, copy.run), from = memory_.reveal(copy.src, copy.run),
                             bytes = static_cast<std::size_t>(copy.run)] { std::memcpy(to, from, bytes); });
  }

  void launch(Launch launch, const Kernel& kernel) override {
    const auto call = enter();
    streams_.enqueue(launch.queue, [this, kernel, device = launch.queue.device] {
      emulate(kernel, [&](const void* address) { return reach(device, address); });
    });
  }

  // NVIDIA's width and AMD's in turn, so that tests meet both.
  int warp_threads(int device) override { return device % 2 == 0 ? 32 : 64; }
  int multiprocessors(int device) override { return 2 + device; }

  bool enable_peer(int device, int peer) override {
    const auto call = enter();
    if (!are_peers(device, peer)) return false;
    peers_.emplace(device, peer);
    return true;
  }

  std::byte* kernel_address(int /*device*/, const void* pinned) override {
    return pointer_to(address_of(pinned) + kPinnedShift);
  }

  std::unique_lock<std::recursive_mutex> enter() { return lock_.enter(); }

  template <class Result, class... Args>
  Result on_streams(Result (LateStreams::*method)(Args...), Args... arguments) {
    const auto call = enter();
    return (streams_.*method)(arguments...);
  }

  std::byte* reach(int device, const void* kernels_address) {
    const bool is_shifted = address_of(kernels_address) >= kPinnedShift;
    const void* const address = pointer_to(address_of(kernels_address) - (is_shifted ? kPinnedShift : 0));
    const Place place = memory_.locate(address).place;
    const bool foreign =
        place.space == Space::device && place.device != device && !peers_.contains({device, place.device});
    if (place.space == Space::pageable || foreign || is_shifted != (place.space == Space::pinned)) {
      fail(FUNDAL_ERR_BACKEND, "emulated: a kernel on device {} cannot reach {}", device, address_text(address));
    }
    return memory_.reveal(address, 1);
  }

  int devices_;
  CallLock lock_;
  HiddenMemory memory_;
  LateStreams streams_;
  std::set<std::pair<int, int>> peers_;
};

}  // namespace

Emulator emulator_of(Backend& emulated) { return dynamic_cast<EmulatedBackend&>(emulated).insides(); }

std::unique_ptr<Backend> open_emulated_backend(int devices) { return std::make_unique<EmulatedBackend>(devices); }

}  // namespace fundal
