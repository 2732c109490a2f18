// The program's own loops.
#include "api/guard.hpp"
#include "interop/gomp_map.hpp"

using namespace fundal;

namespace {

// A program's loops must not start the library, and cost next to nothing on other back ends.
bool is_emulating() {
  const Runtime* const running = started_runtime();
  return running != nullptr && running->backend.traits().is_emulation();
}

}  // namespace

fundal_status fundal_loops_begin() {
  return guarded(__func__, [](Runtime& runtime) { runtime.emulated_loops.begin(); });
}

fundal_status fundal_loops_end() {
  return guarded(__func__, [](Runtime& runtime) { runtime.emulated_loops.end(); });
}

void fundal_declare_loops(unsigned flags) { declared_loops |= flags; }

fundal_status fundal_gomp_region_begin(void** token, const fundal_gomp_map* map) {
  if (token != nullptr) *token = nullptr;
  if (Runtime* const running = started_runtime()) best_effort([&] { running->notice_offloaded_loop(); });
  if (!is_emulating()) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) {
    void*& result = required(token, "token");
    auto region = std::make_unique<GompRegion>();
    runtime.emulated_loops.open();
    Cleanup close([&] { runtime.emulated_loops.close(); });
    if (runtime.table.has_twins() && !runtime.emulated_loops.are_twins_swapped()) {
      region->redirect(required(map, "map"), runtime.table);
    }
    close.cancel();
    result = region.release();
  });
}

fundal_status fundal_gomp_region_end(void* token) {
  if (token == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) {
    std::unique_ptr<GompRegion>(static_cast<GompRegion*>(token))->write_back();
    runtime.emulated_loops.close();
  });
}

fundal_status fundal_gomp_update(const fundal_gomp_map* map) {
  if (!is_emulating()) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) {
    if (runtime.table.has_twins()) runtime.emulated_loops.require_twins_in_place();
    update_twins(required(map, "map"), runtime.table, runtime.twins);
  });
}

fundal_status fundal_gomp_use_device(const fundal_gomp_map* map) {
  if (!is_emulating()) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) {
    if (runtime.table.has_twins()) runtime.emulated_loops.require_twins_in_place();
    use_device_addresses(required(map, "map"), runtime.table);
  });
}
