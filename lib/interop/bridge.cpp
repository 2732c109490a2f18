#include "interop/bridge.hpp"

#include <dlfcn.h>

#include <string_view>

#include "base/text.hpp"

namespace fundal {
namespace {

// GCC and NVIDIA agree on these values of acc_device_t.
constexpr int kAccHost = 2;
constexpr int kAccNotHost = 4;

template <class Function>
void find(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

Bridge::Bridge(Backend& backend, bool enabled) : backend_(backend), on_gpu_(backend.traits().is_real_gpu) {
  if (!enabled) return;
  find(runtime_.omp_target_associate_ptr, "omp_target_associate_ptr");
  if (runtime_.omp_target_associate_ptr != nullptr) {
    find(runtime_.omp_target_disassociate_ptr, "omp_target_disassociate_ptr");
    find(runtime_.omp_target_is_present, "omp_target_is_present");
    find(runtime_.omp_get_num_devices, "omp_get_num_devices");
    find(runtime_.omp_get_initial_device, "omp_get_initial_device");
    find(runtime_.omp_get_default_device, "omp_get_default_device");
    find(runtime_.omp_set_default_device, "omp_set_default_device");
  }
  find(runtime_.acc_set_device_num, "acc_set_device_num");
  if (runtime_.acc_set_device_num != nullptr) {
    find(runtime_.acc_get_num_devices, "acc_get_num_devices");
    find(runtime_.acc_get_device_num, "acc_get_device_num");
    find(runtime_.acc_map_data, "acc_map_data");
    find(runtime_.acc_unmap_data, "acc_unmap_data");
    find(runtime_.acc_get_device_type, "acc_get_device_type");
    find(runtime_.acc_set_device_type, "acc_set_device_type");
  }
  if (!on_gpu_) select(0);
}

void Bridge::select(int device) {
  if (!on_gpu_) {
    if (runtime_.omp_set_default_device != nullptr) runtime_.omp_set_default_device(runtime_.omp_get_initial_device());
    if (runtime_.acc_set_device_type != nullptr) runtime_.acc_set_device_type(kAccHost);
    return;
  }
  // libgomp adopts the context that is current when it opens a device. OpenACC must be the one to open it, or its
  // first loop stops with "device already active".
  const bool openacc = openacc_reaches(device);
  const bool openmp = openmp_reaches(device);
  if (openacc || openmp) backend_.set_current_device(device);
  if (openacc) runtime_.acc_set_device_num(device, runtime_.acc_get_device_type());
  if (openmp) runtime_.omp_set_default_device(device);
}

bool Bridge::reaches(int device) { return openmp_reaches(device) || openacc_reaches(device); }

void Bridge::slab_added(int device, Span slab) {
  if (openmp_reaches(device) && !enter(device, slab, pointer_to(slab.begin))) {
    log(LogLevel::warn, text("the offload runtime refused the memory at {}; loops will not find arrays there",
                             address_text(pointer_to(slab.begin))));
  }
}

void Bridge::slab_leaving(int device, Span slab) {
  if (openmp_reaches(device)) runtime_.omp_target_disassociate_ptr(pointer_to(slab.begin), device);
}

void Bridge::twin_added(const Twin& twin) {
  if (only_openacc_reaches(twin.device)) {
    runtime_.acc_map_data(pointer_to(twin.host.begin), twin.device_address, static_cast<std::size_t>(twin.host.size()));
  }
  if (openmp_reaches(twin.device) && !enter(twin.device, twin.host, twin.device_address)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array at {} is already mapped by an OpenMP or OpenACC data directive",
         address_text(pointer_to(twin.host.begin)));
  }
}

void Bridge::twin_leaving(const Twin& twin) {
  if (only_openacc_reaches(twin.device)) runtime_.acc_unmap_data(pointer_to(twin.host.begin));
  slab_leaving(twin.device, twin.host);
}

// Not libgomp, whose two models share one table. Such runtimes take deviceptr, so their slabs need no entry.
bool Bridge::only_openacc_reaches(int device) const { return openacc_reaches(device) && !openmp_reaches(device); }

bool Bridge::openmp_reaches(int device) const {
  return on_gpu_ && runtime_.omp_get_num_devices != nullptr && device < runtime_.omp_get_num_devices();
}

bool Bridge::openacc_reaches(int device) const {
  return on_gpu_ && runtime_.acc_get_num_devices != nullptr && device < runtime_.acc_get_num_devices(kAccNotHost) &&
         runtime_.acc_get_device_type() != kAccHost;
}

// Opens a device in the runtime the right way before a mapping opens it the wrong way.
void Bridge::introduce(int device) {
  const std::scoped_lock lock(mutex_);
  if (introduced_.contains(device)) return;
  const int current = backend_.current_device();
  const int openmp_device = openmp_reaches(device) ? runtime_.omp_get_default_device() : current;
  const int openacc_device =
      openacc_reaches(device) ? runtime_.acc_get_device_num(runtime_.acc_get_device_type()) : device;
  select(device);
  // Allocating on another device must not move the program's loops there.
  if (current != device) {
    if (openacc_device != device) select(std::max(openacc_device, 0));
    if (openmp_reaches(device)) runtime_.omp_set_default_device(openmp_device);
    backend_.set_current_device(current);
  }
  introduced_.insert(device);
}

// Not acc_map_data: any later mapping into that range, the program's own too, would stop with "already mapped".
bool Bridge::enter(int device, Span host, const void* device_address) {
  introduce(device);
  return runtime_.omp_target_is_present(pointer_to(host.begin), device) == 0 &&
         runtime_.omp_target_associate_ptr(pointer_to(host.begin), device_address,
                                           static_cast<std::size_t>(host.size()), 0, device) == 0;
}

}  // namespace fundal
