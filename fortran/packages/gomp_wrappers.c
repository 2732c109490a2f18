/* Linked into programs by packages fundal-openmp and fundal-openacc. The linker's --wrap sends gfortran's calls of
 * libgomp here first, so that the emulated back end knows when an offloaded region runs. */
#include <fundal_bindings.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The names are the linker's. NOLINTBEGIN(bugprone-reserved-identifier) */
#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, unsigned short *kinds
#define MAP_ARGUMENTS count, addresses, sizes, kinds

void __real_GOMP_target_ext(int device, void (*body)(void*), MAP_PARAMETERS, unsigned flags, void** depend,
                            void** args);
void __real_GOMP_target_update_ext(int device, MAP_PARAMETERS, unsigned flags, void** depend);
void __real_GOMP_target_data_ext(int device, MAP_PARAMETERS);
void __real_GOACC_parallel_keyed(int flags, void (*body)(void*), MAP_PARAMETERS, ...);
void __real_GOACC_update(int flags, MAP_PARAMETERS, int queue, int waits, ...);
void __real_GOACC_data_start(int flags, MAP_PARAMETERS);
void GOMP_taskwait_depend(void** depend);

/* How GCC says that a construct is to stay on the host, as with if(.false.). OpenACC's flags come inverted. */
enum { OMP_HOST = -2, OMP_NOWAIT = 1, ACC_NOT_HOST = 1 };

/* C cannot pass "..." on, so we read those arguments, all of them ints, and pass on a fixed number. */
enum { MOST_EXTRAS = 64 };
#define FOUR(a, k) (a)[k], (a)[(k) + 1], (a)[(k) + 2], (a)[(k) + 3]
#define SIXTEEN(a, k) FOUR(a, k), FOUR(a, (k) + 4), FOUR(a, (k) + 8), FOUR(a, (k) + 12)
#define ALL_EXTRAS(a) SIXTEEN(a, 0), SIXTEEN(a, 16), SIXTEEN(a, 32), SIXTEEN(a, 48)

/* A directive has no way to return a status. */
static void stop_with(const char* message) {
  (void)fprintf(stderr, "FUNDAL error: %s\n", message);
  abort();
}

static void must(fundal_status status) {
  if (status != FUNDAL_SUCCESS) stop_with(fundal_last_error());
}

/* Reads `more` after the `used` that have been read, and returns the new count. */
static int read_extras(unsigned* extras, int used, int more, va_list* list) {
  if (used + more > MOST_EXTRAS) stop_with("an OpenACC directive waits for too many queues");
  for (; more > 0; --more) extras[used++] = va_arg(*list, unsigned);
  return used;
}

/* How many numbers follow a key of GOACC_parallel_keyed. */
static int operands_of(unsigned key) {
  enum { DIMENSIONS = 1, ASYNC = 2, WAIT = 3, TOO_LARGE_FOR_KEY = 0xFFFF };
  const unsigned operand = key & 0xFFFFU;
  switch (key >> 28U) {
    case DIMENSIONS:
      return __builtin_popcount(operand);
    case ASYNC:
      return operand == TOO_LARGE_FOR_KEY;
    case WAIT:
      return (short)operand > 0 ? (short)operand : 0;
    default:
      return 0;
  }
}

/* An emulated construct takes its twins as they are when it is met, so the tasks that it depends on must end first. */
static void await_if_emulated(void** depend) {
  if (depend == NULL) return;
  const fundal_gomp_map nothing = {0};
  void* region = NULL;
  must(fundal_gomp_region_begin(&region, &nothing));
  must(fundal_gomp_region_end(region));
  if (region != NULL) GOMP_taskwait_depend(depend);
}

__attribute__((constructor)) static void declare_loops(void) { fundal_declare_loops(FUNDAL_LOOPS_OFFLOADED); }

void __wrap_GOMP_target_ext(int device, void (*body)(void*), MAP_PARAMETERS, unsigned flags, void** depend,
                            void** args) {
  const fundal_gomp_map map = {MAP_ARGUMENTS};
  void* region = NULL;
  if (device != OMP_HOST) {
    await_if_emulated(depend);
    must(fundal_gomp_region_begin(&region, &map));
  }
  if (region != NULL) {
    device = OMP_HOST;
    flags &= ~(unsigned)OMP_NOWAIT;
  }
  __real_GOMP_target_ext(device, body, MAP_ARGUMENTS, flags, depend, args);
  must(fundal_gomp_region_end(region));
}

void __wrap_GOMP_target_update_ext(int device, MAP_PARAMETERS, unsigned flags, void** depend) {
  const fundal_gomp_map map = {MAP_ARGUMENTS};
  if (device != OMP_HOST) await_if_emulated(depend);
  __real_GOMP_target_update_ext(device, MAP_ARGUMENTS, flags, depend);
  if (device != OMP_HOST) must(fundal_gomp_update(&map));
}

void __wrap_GOMP_target_data_ext(int device, MAP_PARAMETERS) {
  const fundal_gomp_map map = {MAP_ARGUMENTS};
  __real_GOMP_target_data_ext(device, MAP_ARGUMENTS);
  if (device != OMP_HOST) must(fundal_gomp_use_device(&map));
}

void __wrap_GOACC_parallel_keyed(int flags, void (*body)(void*), MAP_PARAMETERS, ...) {
  unsigned extras[MOST_EXTRAS] = {0};
  va_list list;
  va_start(list, kinds);
  for (int used = read_extras(extras, 0, 1, &list); extras[used - 1] != 0;) {
    used = read_extras(extras, used, operands_of(extras[used - 1]) + 1, &list);
  }
  va_end(list);

  const fundal_gomp_map map = {MAP_ARGUMENTS};
  void* region = NULL;
  if (flags & ACC_NOT_HOST) must(fundal_gomp_region_begin(&region, &map));
  if (region != NULL) flags &= ~ACC_NOT_HOST;
  __real_GOACC_parallel_keyed(flags, body, MAP_ARGUMENTS, ALL_EXTRAS(extras));
  must(fundal_gomp_region_end(region));
}

void __wrap_GOACC_update(int flags, MAP_PARAMETERS, int queue, int waits, ...) {
  unsigned extras[MOST_EXTRAS] = {0};
  va_list list;
  va_start(list, waits);
  read_extras(extras, 0, waits, &list);
  va_end(list);

  const fundal_gomp_map map = {MAP_ARGUMENTS};
  __real_GOACC_update(flags, MAP_ARGUMENTS, queue, waits, ALL_EXTRAS(extras));
  if (flags & ACC_NOT_HOST) must(fundal_gomp_update(&map));
}

void __wrap_GOACC_data_start(int flags, MAP_PARAMETERS) {
  const fundal_gomp_map map = {MAP_ARGUMENTS};
  __real_GOACC_data_start(flags, MAP_ARGUMENTS);
  if (flags & ACC_NOT_HOST) must(fundal_gomp_use_device(&map));
}
/* NOLINTEND(bugprone-reserved-identifier) */
