// The OpenMP and OpenACC runtimes that the program has loaded. We never link one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fundal {

// One library's entry points. Those of a model that it lacks are null.
struct OffloadRuntime {
  int (*omp_get_num_devices)() = nullptr;
  int (*omp_get_initial_device)() = nullptr;
  int (*omp_get_default_device)() = nullptr;
  void (*omp_set_default_device)(int) = nullptr;
  int (*omp_target_associate_ptr)(const void*, const void*, std::size_t, std::size_t, int) = nullptr;
  int (*omp_target_disassociate_ptr)(const void*, int) = nullptr;
  int (*omp_target_is_present)(const void*, int) = nullptr;
  void* (*omp_get_mapped_ptr)(const void*, int) = nullptr;  // OpenMP 5.1; libgomp has it from GCC 13
  void* (*omp_target_alloc)(std::size_t, int) = nullptr;
  void (*omp_target_free)(void*, int) = nullptr;
  void* (*acc_malloc)(std::size_t) = nullptr;
  void (*acc_free)(void*) = nullptr;
  int (*acc_get_num_devices)(int) = nullptr;
  int (*acc_get_device_type)() = nullptr;
  int (*acc_get_device_num)(int) = nullptr;
  void (*acc_map_data)(void*, void*, std::size_t) = nullptr;
  void* (*acc_deviceptr)(void*) = nullptr;
  void (*acc_unmap_data)(void*) = nullptr;
  void (*acc_set_device_num)(int, int) = nullptr;
  void (*acc_wait_all_async)(int) = nullptr;
  void* (*acc_get_cuda_stream)(int) = nullptr;
  void* (*acc_get_hip_stream)(int) = nullptr;

  bool operator==(const OffloadRuntime&) const = default;
};

std::vector<OffloadRuntime> loaded_offload_runtimes();

}  // namespace fundal
