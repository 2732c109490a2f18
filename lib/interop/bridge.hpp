// Lets the program's OpenMP and OpenACC loops reach our memory.
//
// Those runtimes look every address up in a table of their own, so each slab is entered there as mapped to itself. We
// use the runtime that the program has loaded and never link one; without one, all of this does nothing.
#pragma once

#include <mutex>
#include <set>

#include "memory/pools.hpp"
#include "objects/twins.hpp"

namespace fundal {

class Bridge final : public SlabObserver, public TwinObserver {
 public:
  Bridge(Backend& backend, bool enabled);

  // Sends the calling thread's loops to the side where our memory is.
  void select(int device);

  // Whether an offload runtime in this process can run loops on that device.
  bool reaches(int device);

  void slab_added(int device, Span slab) override;
  void slab_leaving(int device, Span slab) override;
  void twin_added(const Twin& twin) override;
  void twin_leaving(const Twin& twin) override;

 private:
  struct Entries {
    int (*omp_get_num_devices)() = nullptr;
    int (*omp_get_initial_device)() = nullptr;
    int (*omp_get_default_device)() = nullptr;
    void (*omp_set_default_device)(int) = nullptr;
    int (*omp_target_associate_ptr)(const void*, const void*, std::size_t, std::size_t, int) = nullptr;
    int (*omp_target_disassociate_ptr)(const void*, int) = nullptr;
    int (*omp_target_is_present)(const void*, int) = nullptr;
    int (*acc_get_num_devices)(int) = nullptr;
    int (*acc_get_device_type)() = nullptr;
    int (*acc_get_device_num)(int) = nullptr;
    void (*acc_map_data)(void*, void*, std::size_t) = nullptr;
    void (*acc_unmap_data)(void*) = nullptr;
    void (*acc_set_device_type)(int) = nullptr;
    void (*acc_set_device_num)(int, int) = nullptr;
  };

  bool openmp_reaches(int device) const;
  bool openacc_reaches(int device) const;
  bool only_openacc_reaches(int device) const;
  void introduce(int device);
  bool enter(int device, Span host, const void* device_address);

  Backend& backend_;
  bool on_gpu_;
  Entries runtime_;
  std::mutex mutex_;
  std::set<int> introduced_;
};

}  // namespace fundal
