#include "runtime/runtime.hpp"

#include "base/required.hpp"
#include "fundal_bindings.h"
namespace fundal {
namespace {

LoopSide side_for_loops(const Selection& selection, const Settings& settings) {
  if (selection.backend->traits().is_real_gpu) return LoopSide::gpu;
  return selection.is_fallback && settings.host_requested_by.empty() ? LoopSide::host_for_want_of_gpu : LoopSide::host;
}

}  // namespace

Runtime::Runtime(Settings chosen_settings, const GpuBackends& gpus)
    : settings(std::move(chosen_settings)),
      workers(settings.threads),
      selection(select_backend(settings, gpus, workers)),
      backend(*selection.backend),
      policy(settings.registry),
      trace(settings.trace_file.empty() ? nullptr : std::make_unique<Trace>(settings.trace_file)),
      waits(backend),
      device_choice(backend),
      bridge(backend, {side_for_loops(selection, settings), gpus.names}, settings.bridge),
      emulated_loops(backend),
      pools(backend, waits, settings, bridge),
      registry(backend.device_count()),
      executor(backend, waits, device_choice, pools, workers),
      checker(settings.check ? std::make_unique<Checker>(executor, waits, pools, registry) : nullptr),
      allocator(pools, registry, table, checker.get(), trace.get()),
      locator(backend, waits, pools, registry, allocator, policy),
      graphs(backend, waits, registry, executor),
      late_failures(backend, registry),
      services{backend,       pools,       registry,
               executor,      locator,     graphs,
               late_failures, trace.get(), [this](const View& host) { return device_copy_of(host); }},
      copier(services),
      arrays(registry, table, allocator, locator, copier, policy),
      resizer(waits, pools, registry, allocator, locator, copier, arrays),
      twins(backend.traits(), table, allocator, locator, copier,
            backend.traits().is_emulation() ? static_cast<TwinObserver&>(emulated_loops) : bridge),
      heaps(waits, registry, allocator, copier),
      pins(backend, waits, pools, registry),
      streams(backend, waits, device_choice, pools) {
  if (settings.job_device && !device_choice.has_mydev()) device_choice.set_mydev(device_of_job());
}

std::optional<View> Runtime::device_copy_of(const View& host) {
  if (!backend.traits().has_own_memory) {
    // Directives map nothing here, so any array of a program that has them may be one that a GPU would have a copy of.
    const bool may_have_one = table.twin_overlapping(span_of(host)) || (declared_loops & FUNDAL_LOOPS_OFFLOADED) != 0;
    return may_have_one ? std::optional(host) : std::nullopt;
  }
  const View copy = twins.device_copy_or_itself(host, device_choice.current());
  if (copy.data == host.data) return std::nullopt;
  emulated_loops.require_twins_in_place();
  return copy;
}

// A job script may number the node's GPUs although each process sees only its own.
int Runtime::device_of_job() {
  const int device = settings.job_device->number % backend.device_count();
  if (device != settings.job_device->number && backend.traits().has_own_memory) {
    log(LogLevel::warn,
        text("{}={}, but this process sees {} devices; Fortran calls use device {}", settings.job_device->variable,
             settings.job_device->number, backend.device_count(), device));
  }
  return device;
}

int Runtime::resolve_device(int device) {
  if (device == FUNDAL_CURRENT_DEVICE) device = device_choice.wanted();
  if (device < 0 || device >= backend.device_count()) {
    fail(FUNDAL_ERR_NO_DEVICE, "there is no device {}: the {} back end has {}, numbered from 0", constant_text(device),
         backend.traits().name, backend.device_count());
  }
  return device;
}

void Runtime::select_device(int device, bool is_own_choice) {
  const int number = backend.traits().has_own_memory ? resolve_device(device) : 0;
  backend.set_current_device(number);
  waits.note_use(number);
  bridge.select(number);
  emulated_loops.select(number);
  if (is_own_choice) device_choice.choose_for_thread(number);
  if (follows_mydev()) device_choice.set_mydev(number);
}

// What the program has chosen so far: through us, through its offload runtime, or through the GPU runtime.
int Runtime::device_in_force() {
  const int ours = device_choice.current();
  return ours != 0 || device_choice.has_mydev() ? ours : bridge.default_device() % backend.device_count();
}

void Runtime::initialise(int local_rank, unsigned flags) {
  require_flags(flags, FUNDAL_INIT_REQUIRE_DEVICE | FUNDAL_INIT_OFFLOAD_LOOPS | FUNDAL_INIT_KEEP_DEVICE);
  if (local_rank >= FUNDAL_INIT_REQUIRE_DEVICE) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "local_rank={} is not a rank on a node", constant_text(local_rank));
  }
  if (local_rank < 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "local_rank={} is negative", local_rank);
  initialised = true;
  const std::string required_by =
      (flags & FUNDAL_INIT_REQUIRE_DEVICE) != 0 ? "require_device" : settings.gpu_required_by;
  if (selection.is_fallback && !required_by.empty()) {
    fail(FUNDAL_ERR_NO_DEVICE, "no device, although {} demands one: {}", required_by, selection.reason);
  }
  announce_fallback();
  const bool keeps_device = (flags & FUNDAL_INIT_KEEP_DEVICE) != 0;
  const int device = keeps_device ? device_in_force() : local_rank % backend.device_count();
  select_device(device, !keeps_device);
  if ((flags & FUNDAL_INIT_OFFLOAD_LOOPS) != 0) notice_program_with_loops();
}

void Runtime::finalise() {
  waits.for_device(FUNDAL_ALL_DEVICES);
  workers.stop();
  executor.lanes().release();
  allocator.trim();
  allocator.check();
  const bool has_no_streams = streams.finish_retiring();
  const bool keeps_no_word = late_failures.release();
  backend.pause(!has_no_streams || !keeps_no_word || !registry.is_empty() || !graph_handles.is_empty() ||
                pools.usage(FUNDAL_ALL_DEVICES).reserved > 0);
  late_failures.report();
}

void Runtime::announce_fallback() {
  if (!selection.is_fallback || !settings.host_requested_by.empty()) return;
  std::call_once(fallback_announced_, [&] {
    log(LogLevel::warn, text("running on the host: {}. FUNDAL_BACKEND=host silences this warning", selection.reason));
  });
}

}  // namespace fundal
