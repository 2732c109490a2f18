#pragma once

#include <map>

struct FakeOffload {
  int openmp_device = 0;
  int openacc_device = 0;
  int openacc_type = 5;        // acc_device_nvidia
  void* own_memory = nullptr;  // what it allocates
  bool shares_host_memory = false;
  std::map<const void*, const void*> table;
};

extern "C" FakeOffload* fake_offload();
