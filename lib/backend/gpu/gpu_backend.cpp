// The CUDA and HIP back ends.
#include "backend/gpu/vendor.hpp"
#include "base/cleanup.hpp"

#include <bit>
#include <cstdio>

#include "backend/architectures.hpp"
#include "backend/gpu/devices.hpp"
#include "backend/gpu/graphs.hpp"
#include "backend/gpu/kernels.hpp"
#include "backend_version.hpp"
#include "base/invariant.hpp"

namespace fundal {
namespace {

// HIP needs grid times block below 2^32.
constexpr int kMostBlocks = 1 << 23;

constexpr Traits kTraits{vendor::kBackendName, vendor::kPlatform, true, true};

GPU(Event_t) event_of(NativeEvent event) { return static_cast<GPU(Event_t)>(event); }
std::size_t size_of(int64_t bytes) { return static_cast<std::size_t>(bytes); }

class GpuBackend final : public Backend, private Engine {
 public:
  explicit GpuBackend(int count) : devices_(count) {}

  [[nodiscard]] const Traits& traits() const override { return kTraits; }
  Engine& engine() override { return *this; }

  [[nodiscard]] int device_count() const override { return devices_.count(); }
  int current_device() override { return devices_.current(); }
  void set_current_device(int device) override { devices_.make_current(device); }

  DeviceNames names(int device) override {
    vendor::DeviceProperties properties{};
    int driver = 0;
    check(GPU(GetDeviceProperties)(&properties, device), "reading a device's name");
    check(GPU(DriverGetVersion)(&driver), "reading the driver's version");
    std::array<char, 32> address{};
    check(GPU(DeviceGetPCIBusId)(address.data(), address.size(), device), "reading a device's address");
    return {properties.name, vendor::kMaker, vendor::version_text(driver), address.data()};
  }

  DeviceMemory memory(int device) override {
    const auto scope = on(device);
    std::size_t free = 0;
    std::size_t total = 0;
    check(GPU(MemGetInfo)(&free, &total), "reading a device's free memory");
    return {static_cast<int64_t>(free), static_cast<int64_t>(total)};
  }

  void sync_device(int device) override {
    const Devices::Scope scope(devices_, device);
    check(vendor::wait_for_context(), "waiting for the device");
  }

  void* allocate(Place place, int64_t bytes) override {
    const auto scope = on(place.device);
    void* memory = nullptr;
    const vendor::Status status = place.space == Space::pinned    ? vendor::allocate_pinned(&memory, size_of(bytes))
                                  : place.space == Space::managed ? GPU(MallocManaged)(&memory, size_of(bytes))
                                                                  : GPU(Malloc)(&memory, size_of(bytes));
    return is_expected(status, GPU(ErrorMemoryAllocation), "allocating") ? nullptr : memory;
  }

  void release(Place place, void* memory) override {
    const auto scope = on(place.device);
    check(place.space == Space::pinned ? vendor::free_pinned(memory) : GPU(Free)(memory), "freeing");
  }

  void pin(int device, void* host, int64_t bytes) override {
    const auto scope = on(device);
    check(GPU(HostRegister)(host, size_of(bytes), GPU(HostRegisterPortable) | GPU(HostRegisterMapped)), "pinning");
  }

  void unpin(int device, void* host) override {
    const auto scope = on(device);
    check(GPU(HostUnregister)(host), "unpinning");
  }

  SharingKey share(int device, void* memory) override {
    const auto scope = on(device);
    GPU(IpcMemHandle_t) handle{};
    check(GPU(IpcGetMemHandle)(&handle, memory), "sharing memory");
    return std::bit_cast<SharingKey>(handle);
  }

  void* open_shared(int device, const SharingKey& key) override {
    const auto scope = on(device);
    void* memory = nullptr;
    check(GPU(IpcOpenMemHandle)(&memory, std::bit_cast<GPU(IpcMemHandle_t)>(key), GPU(IpcMemLazyEnablePeerAccess)),
          "opening another process's memory");
    return memory;
  }

  void close_shared(int device, void* memory) override {
    const auto scope = on(device);
    check(GPU(IpcCloseMemHandle)(memory), "closing another process's memory");
  }

  NativeEvent create_shared_event(int device, SharingKey& key) override {
    const auto scope = on(device);
    GPU(Event_t) event = nullptr;
    check(GPU(EventCreateWithFlags)(&event, GPU(EventDisableTiming) | GPU(EventInterprocess)), "creating an event");
    Cleanup undo([&] { static_cast<void>(GPU(EventDestroy)(event)); });
    GPU(IpcEventHandle_t) handle{};
    check(GPU(IpcGetEventHandle)(&handle, event), "sharing an event");
    key = std::bit_cast<SharingKey>(handle);
    undo.cancel();
    return event;
  }

  NativeEvent open_shared_event(int device, const SharingKey& key) override {
    const auto scope = on(device);
    GPU(Event_t) event = nullptr;
    check(GPU(IpcOpenEventHandle)(&event, std::bit_cast<GPU(IpcEventHandle_t)>(key)),
          "opening another process's event");
    return event;
  }

  Region locate(const void* address) override {
    int device = 0;
    switch (vendor::kind_of(address, device)) {
      case vendor::MemoryKind::device:
        return {{Space::device, device}, {}};
      case vendor::MemoryKind::managed:
        return {{Space::managed, std::max(device, 0)}, {}};
      case vendor::MemoryKind::pinned:
        return {{Space::pinned, 0}, vendor::pinned_range_of(address)};
      default:
        return {};
    }
  }

  PriorityRange priority_range(int device) override {
    const auto scope = on(device);
    PriorityRange range;
    check(GPU(DeviceGetStreamPriorityRange)(&range.least_urgent, &range.most_urgent), "reading stream priorities");
    return range;
  }

  NativeStream create_stream(int device, unsigned flags, int priority) override {
    const auto scope = on(device);
    GPU(Stream_t) stream = nullptr;
    const unsigned vendor_flags = (flags & FUNDAL_STREAM_NON_BLOCKING) != 0 ? GPU(StreamNonBlocking) : 0;
    check(GPU(StreamCreateWithPriority)(&stream, vendor_flags, priority), "creating a stream");
    return stream;
  }

  void destroy_stream(Queue queue) override {
    const auto scope = on(queue.device);
    check(GPU(StreamDestroy)(stream_of(queue)), "destroying a stream");
  }

  void sync_stream(Queue queue) override {
    const auto scope = on(queue.device);
    check(GPU(StreamSynchronize)(stream_of(queue)), "waiting for a stream");
  }

  bool is_idle(Queue queue) override {
    const auto scope = on(queue.device);
    return !is_expected(GPU(StreamQuery)(stream_of(queue)), GPU(ErrorNotReady), "querying a stream");
  }

  void wait_event(Queue queue, NativeEvent event) override {
    const auto scope = on(queue.device);
    check(GPU(StreamWaitEvent)(stream_of(queue), event_of(event), 0), "making a stream wait");
  }

  NativeEvent create_event(int device, unsigned flags) override {
    const auto scope = on(device);
    GPU(Event_t) event = nullptr;
    const unsigned vendor_flags = ((flags & FUNDAL_EVENT_BLOCKING_SYNC) != 0 ? GPU(EventBlockingSync) : 0) |
                                  ((flags & FUNDAL_EVENT_NO_TIMING) != 0 ? GPU(EventDisableTiming) : 0);
    check(GPU(EventCreateWithFlags)(&event, vendor_flags), "creating an event");
    return event;
  }

  void record_event(NativeEvent event, Queue queue) override {
    const auto scope = on(queue.device);
    check(GPU(EventRecord)(event_of(event), stream_of(queue)), "recording an event");
  }

  void destroy_event(NativeEvent event) override { check(GPU(EventDestroy)(event_of(event)), "destroying an event"); }

  void sync_event(NativeEvent event) override {
    const Devices::BesideCaptures beside_captures;
    check(GPU(EventSynchronize)(event_of(event)), "waiting for an event");
  }

  bool is_complete(NativeEvent event) override {
    const Devices::BesideCaptures beside_captures;
    return !is_expected(GPU(EventQuery)(event_of(event)), GPU(ErrorNotReady), "querying an event");
  }

  double seconds_between(NativeEvent start, NativeEvent stop) override {
    const Devices::BesideCaptures beside_captures;
    float milliseconds = 0;
    const vendor::Status status = GPU(EventElapsedTime)(&milliseconds, event_of(start), event_of(stop));
    if (is_expected(status, GPU(ErrorInvalidResourceHandle), "timing events")) {
      throw Error(FUNDAL_ERR_INVALID_ARGUMENT, "an event has not been recorded, or has no timing");
    }
    return static_cast<double>(milliseconds) / 1000;
  }

  int64_t capture_of(Queue queue) override {
    // Any other stream knows its context, and this is on the path of every call that names one.
    std::optional<Devices::Scope> scope;
    if (is_default_stream(queue.stream) || !devices_.is_running(queue.device)) scope.emplace(devices_, queue.device);
    return gpu_graphs::capture_of(queue);
  }

  // Relaxed, so that it may end on another thread, and does not hinder what other threads do meanwhile.
  void begin_capture(Queue queue) override {
    const auto scope = on(queue.device);
    check(GPU(StreamBeginCapture)(stream_of(queue), GPU(StreamCaptureModeRelaxed)), "beginning a capture");
  }

  NativeGraph end_capture(Queue queue) override {
    const auto scope = on(queue.device);
    return gpu_graphs::end_capture(queue);
  }

  void launch_graph(Queue queue, NativeGraph graph) override {
    const auto scope = on(queue.device);
    gpu_graphs::launch(queue, graph);
  }

  void destroy_graph(int device, NativeGraph graph) override {
    const auto scope = on(device);
    gpu_graphs::destroy(graph);
  }

  void hold_for_capture(Queue queue, std::shared_ptr<void> token) override {
    const auto scope = on(queue.device);
    gpu_graphs::hold_for_capture(queue, std::move(token));
  }

  void pause(bool holds_anything) override { devices_.pause(holds_anything); }

  void switch_profiler(int device, bool turn_on) override {
    const auto scope = on(device);
    vendor::switch_profiler(turn_on);
  }

  void begin_range(const char* name) noexcept override { vendor::begin_range(name); }
  void end_range() noexcept override { vendor::end_range(); }

 private:
  void copy(Queue queue, const StridedCopy& copy) override {
    FUNDAL_ASSERT(copy.is_flat());
    const auto scope = on(queue.device);
    check(GPU(MemcpyAsync)(copy.dst, copy.src, size_of(copy.run), GPU(MemcpyDefault), stream_of(queue)), "copying");
  }

  void launch(Launch launch, const Kernel& kernel) override {
    const auto scope = on(launch.queue.device);
    const int most_at_once = launch.crosses_bus ? devices_.multiprocessors(launch.queue.device) : kMostBlocks;
    const bool may_start_early = devices_.can_start_early(launch.queue.device);
    check(launch_kernel(kernel, stream_of(launch.queue), most_at_once, may_start_early), "launching a kernel");
  }

  int warp_threads(int device) override { return devices_.warp_threads(device); }
  int multiprocessors(int device) override { return devices_.multiprocessors(device); }

  bool enable_peer(int device, int peer) override {
    const auto scope = on(device);
    int possible = 0;
    check(GPU(DeviceCanAccessPeer)(&possible, device, peer), "asking for peer access");
    if (possible == 0) return false;
    const vendor::Status status = GPU(DeviceEnablePeerAccess)(peer, 0);
    if (status != GPU(Success)) static_cast<void>(GPU(GetLastError)());
    return status == GPU(Success) || status == GPU(ErrorPeerAccessAlreadyEnabled);
  }

  std::byte* kernel_address(int device, const void* pinned) override {
    const auto scope = on(device);
    void* address = nullptr;
    check(GPU(HostGetDevicePointer)(&address, const_cast<void*>(pinned), 0), "mapping pinned memory");
    return static_cast<std::byte*>(address);
  }

  Devices::Call on(int device) { return {{devices_, device}}; }

  Devices devices_;
};

}  // namespace
}  // namespace fundal

extern "C" fundal::Backend* fundal_open_backend(int version, char* reason, std::size_t reason_size) {
  const auto refuse = [&](const std::string& why) -> fundal::Backend* {
    static_cast<void>(std::snprintf(reason, reason_size, "%s", why.c_str()));
    return nullptr;
  };
  if (version != fundal::kBackendVersion) return refuse("its plugin is from another version of the library");

  int count = 0;
  const fundal::vendor::Status status = GPU(GetDeviceCount)(&count);
  if (status == GPU(Success) && count > 0) {
    std::string architecture;
    for (int device = 0; device < count; ++device) {
      architecture = fundal::vendor::architecture_of(device);
      if (architecture.empty() || fundal::has_code_for(FUNDAL_ARCHITECTURES, architecture))
        return new fundal::GpuBackend(count);
    }
    return refuse("it has code for " FUNDAL_ARCHITECTURES " but not for this GPU; rebuild libfundal with -D" +
                  std::string(fundal::vendor::kArchitectureSetting) + "=" + architecture);
  }
  static_cast<void>(GPU(GetLastError)());
  const std::string cause = status == GPU(ErrorInsufficientDriver) ? "no driver, or one that is too old"
                            : status == GPU(ErrorNoDevice) || status == GPU(Success) ? "no GPU is visible"
                                                                                     : GPU(GetErrorString)(status);
  return refuse(cause + ", error " + std::to_string(status));
}
