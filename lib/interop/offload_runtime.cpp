#include "interop/offload_runtime.hpp"

#include <algorithm>

#include "system/libraries.hpp"

namespace fundal {

std::vector<OffloadRuntime> loaded_offload_runtimes() {
  std::vector<void*> libraries = libraries_defining("omp_target_associate_ptr");
  for (void* library : libraries_defining("acc_set_device_num")) {
    if (std::ranges::find(libraries, library) == libraries.end()) libraries.push_back(library);
  }

  std::vector<OffloadRuntime> runtimes;
  for (void* library : libraries) {
    OffloadRuntime& runtime = runtimes.emplace_back();
    // LLVM keeps some of the calls in a second library, which the first need not depend on.
    const auto find = [&](const char* name, auto& function) {
      find_function(library, name, function);
      if (function == nullptr) find_function(RTLD_DEFAULT, name, function);
    };
    find_function(library, "omp_target_associate_ptr", runtime.omp_target_associate_ptr);
    if (runtime.omp_target_associate_ptr != nullptr) {
      find("omp_target_disassociate_ptr", runtime.omp_target_disassociate_ptr);
      find("omp_target_is_present", runtime.omp_target_is_present);
      find("omp_get_mapped_ptr", runtime.omp_get_mapped_ptr);
      find("omp_target_alloc", runtime.omp_target_alloc);
      find("omp_target_free", runtime.omp_target_free);
      find("omp_get_num_devices", runtime.omp_get_num_devices);
      find("omp_get_initial_device", runtime.omp_get_initial_device);
      find("omp_get_default_device", runtime.omp_get_default_device);
      find("omp_set_default_device", runtime.omp_set_default_device);
    }
    find_function(library, "acc_set_device_num", runtime.acc_set_device_num);
    if (runtime.acc_set_device_num != nullptr) {
      find("acc_get_num_devices", runtime.acc_get_num_devices);
      find("acc_get_device_num", runtime.acc_get_device_num);
      find("acc_get_device_type", runtime.acc_get_device_type);
      find("acc_wait_all_async", runtime.acc_wait_all_async);
      find("acc_get_cuda_stream", runtime.acc_get_cuda_stream);
      find("acc_get_hip_stream", runtime.acc_get_hip_stream);
      find("acc_malloc", runtime.acc_malloc);
      find("acc_free", runtime.acc_free);
      find("acc_deviceptr", runtime.acc_deviceptr);
      find("acc_map_data", runtime.acc_map_data);
      find("acc_unmap_data", runtime.acc_unmap_data);
    }
  }
  return runtimes;
}

}  // namespace fundal
