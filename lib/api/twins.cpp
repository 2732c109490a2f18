#include "api/guard.hpp"

using namespace fundal;

fundal_status fundal_twin_create(const fundal_view* host, const void* element, int device) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.emulated_loops.require_twins_in_place();
    fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
    options.device = device;
    runtime.twins.create(required(host, "host"), element, runtime.request(0, &options, Purpose::twin));
  });
}

fundal_status fundal_twin_destroy(const fundal_view* host) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.emulated_loops.require_twins_in_place();
    runtime.twins.destroy(required(host, "host"));
  });
}

fundal_status fundal_twin_to_device(const fundal_view* host, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.emulated_loops.require_twins_in_place();
    runtime.twins.update(required(host, "host"), Side::dst, runtime.streams.find(stream));
  });
}

fundal_status fundal_twin_from_device(const fundal_view* host, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.emulated_loops.require_twins_in_place();
    runtime.twins.update(required(host, "host"), Side::src, runtime.streams.find(stream));
  });
}

fundal_status fundal_twin_of(fundal_view* array) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.emulated_loops.require_twins_in_place();
    View& view = required(array, "array");
    view = runtime.twins.device_copy(view, runtime.device_choice.current());
  });
}
