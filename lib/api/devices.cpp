#include "api/guard.hpp"
#include "runtime/growable.hpp"

using namespace fundal;

namespace {

template <std::size_t kSize>
void set_text(char (&field)[kSize], const std::string& value) {
  field[value.copy(field, kSize - 1)] = '\0';
}

}  // namespace

const char* fundal_version() { return FUNDAL_VERSION_TEXT; }

fundal_status fundal_init(int local_rank, unsigned flags) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.initialise(local_rank, flags); });
}

fundal_status fundal_finalize() {
  if (started_runtime() == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [](Runtime& runtime) { runtime.finalise(); });
}

const char* fundal_backend_name() {
  const char* name = "none";
  guarded(__func__, [&](Runtime& runtime) { name = runtime.backend.traits().name; });
  return name;
}

int fundal_is_host_fallback() {
  const Runtime* const runtime = started_runtime();
  return runtime != nullptr && runtime->initialised && runtime->selection.is_fallback ? 1 : 0;
}

fundal_status fundal_get_device_count(int* count) {
  return guarded(__func__, [&](Runtime& runtime) { required(count, "count") = runtime.backend.device_count(); });
}

fundal_status fundal_get_device(int* device) {
  return guarded(__func__, [&](Runtime& runtime) { required(device, "device") = runtime.device_choice.current(); });
}

fundal_status fundal_set_device(int device) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.select_device(device); });
}

fundal_status fundal_get_device_info(int device, fundal_device_info* info) {
  return guarded(__func__, [&](Runtime& runtime) {
    const int number = runtime.resolve_device(device);
    const DeviceMemory memory = runtime.pools.memory(number);
    const DeviceNames names = runtime.backend.names(number);
    fundal_device_info result{
        0, memory.total, memory.free, "", "", "", runtime.backend.engine().multiprocessors(number)};
    set_text(result.name, names.name);
    set_text(result.vendor, names.vendor);
    set_text(result.driver, names.driver);
    write_growable(info, result, "fundal_device_info");
  });
}

fundal_status fundal_sync() {
  return guarded(__func__, [](Runtime& runtime) {
    runtime.waits.note_use(runtime.device_choice.current());
    runtime.waits.for_device(FUNDAL_ALL_DEVICES);
    runtime.pools.shrink();
    runtime.late_failures.report();
  });
}

fundal_status fundal_profiler_start() {
  return guarded(__func__,
                 [](Runtime& runtime) { runtime.backend.switch_profiler(runtime.device_choice.current(), true); });
}

fundal_status fundal_profiler_stop() {
  return guarded(__func__,
                 [](Runtime& runtime) { runtime.backend.switch_profiler(runtime.device_choice.current(), false); });
}
