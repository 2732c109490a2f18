// The program's own loops.
#include <malloc.h>

#include <cstring>

#include "api/guard.hpp"
#include "fundal_gomp.h"
#include "interop/emulation/directives.hpp"
#include "interop/emulation/module_variables.hpp"
#include "runtime/faults.hpp"

using namespace fundal;

namespace {

template <class Action>
fundal_status emulated(Action action) {
  return guarded("emulated", [&](Runtime& runtime) {
    if (!runtime.backend.traits().is_emulation()) fail(FUNDAL_ERR_BACKEND, "the back end is another");
    if (runtime.settings.name_faults) watch_for_faults();
    runtime.emulated_loops.locked(action);
  });
}

// Bad settings are reported when the library starts.
bool is_emulation_requested() noexcept {
  bool is_requested = false;
  best_effort([&] { is_requested = read_settings(false).backend == "emulated"; });
  return is_requested;
}

Span span_at(const void* address, size_t bytes) {
  return Span::at(address, static_cast<int64_t>(std::clamp<size_t>(bytes, 1, kMaxBytes)));
}

}  // namespace

fundal_status fundal_loops_begin() {
  return guarded(__func__, [](Runtime& runtime) { runtime.emulated_loops.begin(); });
}

fundal_status fundal_loops_end() {
  return guarded(__func__, [](Runtime& runtime) { runtime.emulated_loops.end(); });
}

void fundal_declare_loops(unsigned flags) { declared_loops |= flags; }

void fundal_gomp_load(const void* address, int (*in_parallel)(), void (*set_max_active_levels)(int)) {
  declared_loops |= FUNDAL_LOOPS_OFFLOADED;
  openmp_in_parallel = in_parallel;
  openmp_set_max_active_levels = set_max_active_levels;
  best_effort([&] { note_loaded_object(address, fundal_gomp_is_emulated() != 0); });
}

int fundal_gomp_is_emulated() {
  if (const Runtime* const running = started_runtime()) return running->backend.traits().is_emulation() ? 1 : 0;
  static const bool is_requested = is_emulation_requested();
  return is_requested ? 1 : 0;
}

void fundal_gomp_notice_loop() {
  if (Runtime* const running = started_runtime()) best_effort([&] { running->notice_offloaded_loop(); });
}

void fundal_gomp_notice_free(void* block) {
  Runtime* const running = started_runtime();
  if (block == nullptr || running == nullptr || !running->backend.traits().is_emulation()) return;
  best_effort([&] { running->emulated_loops.note_deallocation(span_at(block, malloc_usable_size(block))); });
}

fundal_status fundal_gomp_prepare(void** prepared, const fundal_gomp_directive* directive) {
  return emulated([&](Directives& directives, Emulator& /*emulator*/, int /*device*/) {
    void*& result = required(prepared, "prepared");
    directives.stage().note_thread();
    result = new Construct(required(directive, "directive"), is_in_parallel_region());
  });
}

fundal_status fundal_gomp_perform(void* prepared) {
  return emulated([&](Directives& directives, Emulator& /*emulator*/, int device) {
    directives.perform(std::shared_ptr<Construct>(&required(static_cast<Construct*>(prepared), "prepared")), device);
  });
}

fundal_status fundal_gomp_wait(int queue, int waiter) {
  return emulated([&](Directives& directives, Emulator& /*emulator*/, int device) {
    directives.queues().wait(queue, {device, waiter});
  });
}

fundal_status fundal_gomp_test(int* done, int queue) {
  return emulated([&](Directives& directives, Emulator& /*emulator*/, int /*device*/) {
    required(done, "done") = directives.queues().is_idle(queue) ? 1 : 0;
  });
}

fundal_status fundal_gomp_copy(void* dst, const void* src, size_t bytes, int queue) {
  return emulated([&](Directives& directives, Emulator& emulator, int device) {
    if (bytes == 0) return;
    const Stage::Interval interval(directives.stage());
    std::byte* const to = emulator.memory.reveal(dst, span_at(dst, bytes).size());
    const std::byte* const from = emulator.memory.reveal(src, span_at(src, bytes).size());
    directives.queues().submit({device, queue}, [to, from, bytes] { std::memmove(to, from, bytes); });
    directives.queues().note_use(span_at(dst, bytes));
    directives.queues().note_use(span_at(src, bytes));
  });
}

fundal_status fundal_gomp_device_address(void** device_address, const void* host, size_t bytes) {
  return emulated([&](Directives& directives, Emulator& emulator, int device) {
    void*& result = required(device_address, "device_address");
    const Span span = span_at(host, bytes);
    if (const SharedCopy copy = directives.copies(device).overlapping(span)) {
      result = copy->host.contains(span) ? copy->address_for(span.begin) : nullptr;
    } else {
      result = emulator.memory.locate(host).place.on_gpu() ? pointer_to(span.begin) : nullptr;
    }
  });
}

fundal_status fundal_gomp_host_address(void** host, const void* device_address) {
  return emulated([&](Directives& directives, Emulator& /*emulator*/, int device) {
    const SharedCopy copy = directives.copies(device).at_device_address(device_address);
    required(host, "host") =
        copy ? pointer_to(copy->host.begin + (address_of(device_address) - address_of(copy->address))) : nullptr;
  });
}

fundal_status fundal_gomp_associate(const void* host, void* device_address, size_t bytes) {
  return emulated([&](Directives& directives, Emulator& /*emulator*/, int device) {
    if (device_address == nullptr) return directives.take_back(host);
    directives.lend(span_at(host, bytes), static_cast<std::byte*>(device_address), device);
  });
}
