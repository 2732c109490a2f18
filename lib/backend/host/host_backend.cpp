#include "backend/host/host_backend.hpp"

#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "backend/recorder.hpp"
#include "base/cleanup.hpp"
#include "base/text.hpp"
#include "kernels/cpu/cpu_blocks.hpp"
#include "kernels/cpu/cpu_copy.hpp"
#include "kernels/kernel_list.hpp"

namespace fundal {
namespace {

// The value in the first "key : value" line of a file under /proc.
std::string proc_field(const char* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return "";
}

constexpr Traits kTraits{"host", "host", false, false};

class HostBackend final : public Backend, private Engine {
 public:
  explicit HostBackend(Workers& workers) : workers_(workers) {}

  [[nodiscard]] const Traits& traits() const override { return kTraits; }
  Engine& engine() override { return *this; }

  [[nodiscard]] int device_count() const override { return 1; }
  int current_device() override { return 0; }
  void set_current_device(int /*device*/) override {}
  void sync_device(int /*device*/) override {}

  DeviceNames names(int /*device*/) override {
    utsname system{};
    uname(&system);
    const std::string model = proc_field("/proc/cpuinfo", "model name");
    const std::string vendor = proc_field("/proc/cpuinfo", "vendor_id");
    return {model.empty() ? system.machine : model, vendor.empty() ? "host" : vendor,
            std::string(system.sysname) + " " + system.release, "host"};
  }

  DeviceMemory memory(int /*device*/) override {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t available = std::strtoll(proc_field("/proc/meminfo", "MemAvailable").c_str(), nullptr, 10) * KiB;
    return {available > 0 ? available : sysconf(_SC_AVPHYS_PAGES) * page, total_};
  }

  void* allocate(Place /*place*/, int64_t bytes) override {
    // Linux may promise more than it has, and kill the process when it is used.
    if (bytes > total_) return nullptr;
    constexpr int64_t kHugePage = 2 * MiB;
    const auto size = static_cast<std::size_t>(bytes);
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes >= kHugePage ? kHugePage : 256, size) != 0) return nullptr;
    if (bytes >= kHugePage) madvise(memory, size, MADV_HUGEPAGE);
    return memory;
  }

  void release(Place /*place*/, void* memory) override { std::free(memory); }
  void pin(int /*device*/, void* /*host*/, int64_t /*bytes*/) override {}
  void unpin(int /*device*/, void* /*host*/) override {}
  Region locate(const void* /*address*/) override { return {}; }

  PriorityRange priority_range(int /*device*/) override { return {}; }

  NativeStream create_stream(int /*device*/, unsigned flags, int /*priority*/) override {
    const std::scoped_lock lock(mutex_);
    NativeStream stream = new_handle();
    if ((flags & FUNDAL_STREAM_NON_BLOCKING) != 0) non_blocking_.insert(stream);
    return stream;
  }

  void destroy_stream(Queue queue) override {
    const std::scoped_lock lock(mutex_);
    non_blocking_.erase(queue.stream);
  }

  void sync_stream(Queue /*queue*/) override {}
  bool is_idle(Queue /*queue*/) override { return true; }

  void wait_event(Queue queue, NativeEvent event) override {
    const std::scoped_lock lock(mutex_);
    recorder_.wait_event(queue, event, !non_blocking_.contains(queue.stream));
  }

  NativeEvent create_event(int /*device*/, unsigned /*flags*/) override { return new_handle(); }
  void sync_event(NativeEvent /*event*/) override {}
  bool is_complete(NativeEvent /*event*/) override { return true; }

  void destroy_event(NativeEvent event) override {
    const std::scoped_lock lock(mutex_);
    recorded_.erase(event);
  }

  void record_event(NativeEvent event, Queue queue) override {
    const std::scoped_lock lock(mutex_);
    if (!recorder_.record_event(event, queue)) recorded_[event] = std::chrono::steady_clock::now();
  }

  double seconds_between(NativeEvent start, NativeEvent stop) override {
    const std::scoped_lock lock(mutex_);
    if (!recorded_.contains(start) || !recorded_.contains(stop)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "an event has not been recorded");
    }
    return std::chrono::duration<double>(recorded_[stop] - recorded_[start]).count();
  }

  int64_t capture_of(Queue queue) override {
    if (!is_recording_) return 0;
    const std::scoped_lock lock(mutex_);
    return recorder_.capture_of(queue);
  }

  void begin_capture(Queue queue) override {
    const std::scoped_lock lock(mutex_);
    recorder_.begin(queue, !non_blocking_.contains(queue.stream));
    is_recording_ = true;
  }

  NativeGraph end_capture(Queue queue) override {
    const std::scoped_lock lock(mutex_);
    const Cleanup update([&] { is_recording_ = !recorder_.is_idle(); });
    return recorder_.end(queue);
  }

  void launch_graph(Queue queue, NativeGraph graph) override {
    std::unique_lock lock(mutex_);
    const Recorder::Work replay = recorder_.replay_of(graph);
    lock.unlock();
    run_or_record(queue, replay);
  }

  void destroy_graph(int /*device*/, NativeGraph graph) override {
    const std::scoped_lock lock(mutex_);
    recorder_.destroy(graph);
  }

  void hold_for_capture(Queue queue, std::shared_ptr<void> token) override {
    const std::scoped_lock lock(mutex_);
    recorder_.hold(queue, std::move(token));
  }

 private:
  template <class Work>
  void run_or_record(Queue queue, const Work& work) {
    if (is_recording_) {
      const std::scoped_lock lock(mutex_);
      if (recorder_.record(queue, work)) return;
    }
    work();
  }

  void copy(Queue queue, const StridedCopy& copy) override {
    run_or_record(queue, [this, copy] { copy_on_cpu(copy, workers_); });
  }

  void launch(Launch launch, const Kernel& kernel) override {
    run_or_record(launch.queue, [this, kernel] { run_on_cpu(kernel, workers_); });
  }

  int warp_threads(int /*device*/) override { return 32; }
  int multiprocessors(int /*device*/) override { return workers_.threads(); }
  bool enable_peer(int /*device*/, int /*peer*/) override { return false; }
  std::byte* kernel_address(int /*device*/, const void* pinned) override { return pointer_to(address_of(pinned)); }

  void* new_handle() { return pointer_to(next_handle_ += 16); }

  Workers& workers_;
  int64_t total_ = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::atomic<int64_t> next_handle_{4096};
  std::mutex mutex_;
  Recorder recorder_;
  std::atomic<bool> is_recording_{false};
  std::unordered_set<NativeStream> non_blocking_;
  std::unordered_map<NativeEvent, std::chrono::steady_clock::time_point> recorded_;
};

}  // namespace

std::unique_ptr<Backend> open_host_backend(Workers& workers) { return std::make_unique<HostBackend>(workers); }

}  // namespace fundal
