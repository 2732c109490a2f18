// Stands in for an OpenMP and OpenACC runtime with two GPUs, or with OPENACC_ONLY for one that lacks OpenMP.
#include "fake_offload.hpp"

namespace {

FakeOffload state;

}  // namespace

extern "C" {

FakeOffload* fake_offload() { return &state; }

int acc_get_num_devices(int /*type*/) { return 2; }
int acc_get_device_type() { return state.openacc_type; }
int acc_get_device_num(int /*type*/) { return state.openacc_device; }

void acc_set_device_num(int device, int type) {
  state.openacc_device = device;
  state.openacc_type = type;
}

void* acc_malloc(std::size_t /*bytes*/) { return state.own_memory; }
void acc_free(void* /*memory*/) {}
void acc_map_data(void* host, void* memory, std::size_t /*bytes*/) { state.table[host] = memory; }
void acc_unmap_data(void* host) { state.table.erase(host); }

#ifndef OPENACC_ONLY
int omp_get_num_devices() { return 2; }
int omp_get_initial_device() { return 2; }
int omp_get_default_device() { return state.openmp_device; }
void omp_set_default_device(int device) { state.openmp_device = device; }
int omp_target_is_present(const void* host, int /*device*/) {
  return state.shares_host_memory || state.table.contains(host) ? 1 : 0;
}
void* omp_target_alloc(std::size_t /*bytes*/, int /*device*/) { return state.own_memory; }
void omp_target_free(void* /*memory*/, int /*device*/) {}
int omp_target_disassociate_ptr(const void* host, int /*device*/) { return state.table.erase(host) == 1 ? 0 : 1; }

int omp_target_associate_ptr(const void* host, const void* memory, std::size_t /*bytes*/, std::size_t /*offset*/,
                             int /*device*/) {
  state.table[host] = memory;
  return 0;
}
#endif
}
