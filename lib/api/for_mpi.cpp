// What libfundal-mpi asks of the core.
#include "api/guard.hpp"
#include "interop/mpi_support.hpp"
#include "operations/index.hpp"

using namespace fundal;

fundal_status fundal_mpi_is_gpu_aware(int* aware) {
  return guarded(__func__, [&](Runtime& runtime) {
    const Traits& backend = runtime.backend.traits();
    required(aware, "aware") = mpi_is_gpu_aware(runtime.settings, backend, claims_of_loaded_mpi(backend)) ? 1 : 0;
  });
}

fundal_status fundal_get_process_facts(fundal_process_facts* facts) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_process_facts& result = required(facts, "facts");
    result = {runtime.settings.local_rank.value_or(-1),
              runtime.backend.traits().has_own_memory && runtime.settings.direct_exchange ? 1 : 0, ""};
    const DeviceNames names = runtime.backend.names(runtime.resolve_device(FUNDAL_CURRENT_DEVICE));
    names.address.copy(result.device_address, sizeof result.device_address - 1);
  });
}

fundal_status fundal_resolve(fundal_view* array, fundal_residence* residence) {
  return guarded(__func__, [&](Runtime& runtime) {
    const View view = runtime.twins.device_copy_or_itself(required(array, "array"), runtime.device_choice.current());
    if (view.data != array->data) runtime.emulated_loops.require_twins_in_place();
    const Location location = is_empty(view) ? Location{} : runtime.locator.locate_side(span_of(view), "array", false);
    const Place place = location.endpoint.place;
    required(residence, "residence") = {
        place.space == Space::pageable ? -1 : FUNDAL_SPACE_DEVICE + static_cast<int>(place.space), place.device,
        location.allocation ? location.allocation->serial : 0};
    *array = view;
  });
}

int fundal_is_live(const void* address, int64_t serial) {
  Runtime* const running = started_runtime();
  if (serial == 0 || running == nullptr) return 1;
  return running->registry.is_live(address, serial) ? 1 : 0;
}

fundal_status fundal_index_hold(fundal_index* held, int64_t* length, fundal_index index, const fundal_view* array,
                                int axis) {
  return guarded(__func__, [&](Runtime& runtime) {
    validate(required(array, "array"), "array");
    try {
      const std::shared_ptr<Index> list = runtime.indices.get(index);
      list->require_within(*array, axis);
      required(length, "length") = list->size();
      required(held, "held") = runtime.indices.add(list);
    } catch (const Error& error) {
      throw with_label(error, runtime.locator.label_of(*array));
    }
  });
}

fundal_status fundal_share(fundal_shared_block* shared, const void* block) {
  return guarded(__func__, [&](Runtime& runtime) { required(shared, "shared") = runtime.shared_blocks.share(block); });
}

fundal_status fundal_open_shared(void** block, const fundal_shared_block* shared, int device) {
  return guarded(__func__, [&](Runtime& runtime) {
    void*& result = required(block, "block");
    result = runtime.shared_blocks.open(required(shared, "shared"), runtime.resolve_device(device));
  });
}

fundal_status fundal_close_shared(void* block) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.shared_blocks.close(block); });
}

fundal_status fundal_log_info(const char* line) {
  return guarded(__func__, [&](Runtime&) { log(LogLevel::info, printable(&required(line, "line"))); });
}
