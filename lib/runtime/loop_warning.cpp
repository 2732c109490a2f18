// The warning for a program whose arrays are on a GPU while its Fortran loops run on the CPU.
#include "fundal_bindings.h"
#include "runtime/runtime.hpp"

namespace fundal {

void Runtime::notice_program_with_loops() {
  // A program that has the offload flags may have no loops, so it is judged at its first.
  if ((declared_loops & FUNDAL_LOOPS_OFFLOADED) != 0) return;
  warn_if_loops_miss_gpu(
      "If any of them uses one, build it with package fundal-openmp or fundal-openacc for the GPU, or with "
      "fundal-cpu");
}

void Runtime::notice_offloaded_loop() {
  warn_if_loops_miss_gpu(
      "It was built for offloading, but its compiler's runtime finds no GPU: install GCC's offload "
      "compiler and plugin and configure libfundal again, or set FUNDAL_BACKEND=host");
}

void Runtime::warn_if_loops_miss_gpu(std::string_view advice) {
  if (has_judged_loops_ || has_judged_loops_.exchange(true)) return;
  if (settings.backend != "auto" || !backend.traits().is_real_gpu || !settings.bridge) return;
  bridge.notice_new_runtimes();
  if (bridge.reaches(device_choice.current())) return;
  log(LogLevel::warn, text("this program's Fortran loops run on the CPU and cannot touch device arrays. {}. "
                           "FUNDAL_BACKEND={} silences this warning",
                           advice, backend.traits().name));
}

}  // namespace fundal
