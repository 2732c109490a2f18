// With OMP_PROC_BIND or OMP_PLACES, an OpenMP runtime binds the main thread to one of its places, libgomp as soon as it
// is loaded. The main thread's mask, which is what mpirun and taskset set, then no longer says what the process has.
#include "system/cores.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <vector>

#include "system/libraries.hpp"

namespace {

cpu_set_t cores_at_load;

// Through a pointer, which the loader fills in before it calls us; the table of direct calls comes later.
long (*const volatile system_call)(long, ...) = syscall;

void do_nothing() {}

}  // namespace

// The loader resolves indirect functions before it runs any constructor, libgomp's too, and before sanitizers are up.
extern "C" __attribute__((no_sanitize("address", "thread", "undefined"), used, visibility("hidden"))) auto
note_cores_at_load() -> void (*)() {
  system_call(SYS_sched_getaffinity, 0, sizeof cores_at_load, &cores_at_load);
  return do_nothing;
}

extern "C" __attribute__((ifunc("note_cores_at_load"), visibility("hidden"))) void resolved_at_load();

namespace fundal {
namespace {

// A pointer in data is resolved at once, where a call might wait for its first use.
__attribute__((used)) void (*const kForcesResolution)() = resolved_at_load;

std::vector<cpu_set_t> openmp_places() {
  std::vector<cpu_set_t> places;
  for (void* library : libraries_defining("omp_get_place_proc_ids")) {
    int (*place_count)() = nullptr;
    int (*core_count)(int) = nullptr;
    void (*list_cores)(int, int*) = nullptr;
    find_function(library, "omp_get_num_places", place_count);
    find_function(library, "omp_get_place_num_procs", core_count);
    find_function(library, "omp_get_place_proc_ids", list_cores);
    for (int place = 0; place_count != nullptr && core_count != nullptr && place < place_count(); ++place) {
      std::vector<int> cores(static_cast<std::size_t>(core_count(place)));
      list_cores(place, cores.data());
      cpu_set_t& mask = places.emplace_back();
      for (const int core : cores) CPU_SET(static_cast<std::size_t>(core), &mask);
    }
  }
  return places;
}

}  // namespace

cpu_set_t process_cores() {
  cpu_set_t main_thread{};
  sched_getaffinity(getpid(), sizeof main_thread, &main_thread);

  // The places lie within what the launcher gave, and are all that is left to go by if we were loaded after libgomp.
  cpu_set_t given = cores_at_load;
  bool is_bound_by_openmp = false;
  for (const cpu_set_t& place : openmp_places()) {
    is_bound_by_openmp = is_bound_by_openmp || CPU_EQUAL(&place, &main_thread);
    CPU_OR(&given, &given, &place);
  }
  return is_bound_by_openmp ? given : main_thread;
}

}  // namespace fundal
