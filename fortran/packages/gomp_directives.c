/* Linked into programs by packages fundal-openmp and fundal-openacc. The linker's --wrap sends the calls that gfortran
 * makes for directives here. On the emulated back end the library carries them out, and on any other libgomp does. */
#include <stdarg.h>

#include "gomp_wrappers.h"

/* The names are the linker's. NOLINTBEGIN(bugprone-reserved-identifier) */
#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, unsigned short *kinds
#define MAP_ARGUMENTS count, addresses, sizes, kinds

int omp_in_parallel(void);
void omp_set_max_active_levels(int levels);

__attribute__((constructor)) static void announce(void) {
  static const char inside_this_object = 0;
  fundal_gomp_load(&inside_this_object, omp_in_parallel, omp_set_max_active_levels);
}

/* A device copy is shown at its host array's addresses, which must stop when those are given back. */
void __real_free(void* block);
void* __real_realloc(void* block, size_t bytes);

/* The linker refuses hidden wrappers if a shared library takes these from another allocator, such as a sanitizer's. */
#pragma GCC visibility push(protected)

void __wrap_free(void* block) {
  fundal_gomp_notice_free(block);
  __real_free(block);
}

void* __wrap_realloc(void* block, size_t bytes) {
  fundal_gomp_notice_free(block);
  return __real_realloc(block, bytes);
}

#pragma GCC visibility pop

/* ---- OpenMP ------------------------------------------------------------------------------------------------------ */

void __real_GOMP_target_ext(int device, void (*body)(void*), MAP_PARAMETERS, unsigned flags, void** depend,
                            void** args);
void __real_GOMP_target_update_ext(int device, MAP_PARAMETERS, unsigned flags, void** depend);
void __real_GOMP_target_enter_exit_data(int device, MAP_PARAMETERS, unsigned flags, void** depend);
void __real_GOMP_target_data_ext(int device, MAP_PARAMETERS);
void __real_GOMP_target_end_data(void);

/* OMP_HOST is how GCC says that a construct is to stay on the host, as with if(.false.). */
enum { OMP_HOST = -2, OMP_NOWAIT = 1, OMP_EXIT_DATA = 2, BY_VALUE = 13 };

static int is_emulated_omp(int device) { return device != OMP_HOST && fundal_gomp_is_emulated(); }

static void perform(void* arguments) { must(fundal_gomp_perform(*(void**)arguments)); }

/* Inside one of libgomp's regions on the host, so that libgomp sees to nowait and depend. */
static void emulate_as_task(fundal_gomp_action action, void (*body)(void*), MAP_PARAMETERS, unsigned flags,
                            void** depend, void** args) {
  static size_t size = 0;
  static unsigned short kind = BY_VALUE;
  static void* no_args = NULL;
  const unsigned nowait = flags & OMP_NOWAIT;
  const fundal_gomp_directive directive = {action, MAP_ARGUMENTS, body, FUNDAL_GOMP_NO_QUEUE, 0, nowait != 0};
  void* prepared = NULL;
  must(fundal_gomp_prepare(&prepared, &directive));
  __real_GOMP_target_ext(OMP_HOST, perform, 1, &prepared, &size, &kind, nowait, depend, args ? args : &no_args);
}

void __wrap_GOMP_target_ext(int device, void (*body)(void*), MAP_PARAMETERS, unsigned flags, void** depend,
                            void** args) {
  if (device != OMP_HOST) fundal_gomp_notice_loop();
  if (is_emulated_omp(device)) {
    emulate_as_task(FUNDAL_GOMP_REGION, body, MAP_ARGUMENTS, flags, depend, args);
  } else {
    __real_GOMP_target_ext(device, body, MAP_ARGUMENTS, flags, depend, args);
  }
}

void __wrap_GOMP_target_update_ext(int device, MAP_PARAMETERS, unsigned flags, void** depend) {
  if (is_emulated_omp(device)) {
    emulate_as_task(FUNDAL_GOMP_UPDATE, NULL, MAP_ARGUMENTS, flags, depend, NULL);
  } else {
    __real_GOMP_target_update_ext(device, MAP_ARGUMENTS, flags, depend);
  }
}

void __wrap_GOMP_target_enter_exit_data(int device, MAP_PARAMETERS, unsigned flags, void** depend) {
  if (is_emulated_omp(device)) {
    const fundal_gomp_action action = flags & OMP_EXIT_DATA ? FUNDAL_GOMP_EXIT : FUNDAL_GOMP_ENTER;
    emulate_as_task(action, NULL, MAP_ARGUMENTS, flags, depend, NULL);
  } else {
    __real_GOMP_target_enter_exit_data(device, MAP_ARGUMENTS, flags, depend);
  }
}

/* A data region that stays on the host maps nothing, but it still has an end. */
void __wrap_GOMP_target_data_ext(int device, MAP_PARAMETERS) {
  if (fundal_gomp_is_emulated()) {
    if (device == OMP_HOST) count = 0;
    emulate((fundal_gomp_directive){FUNDAL_GOMP_BEGIN_DATA, MAP_ARGUMENTS, NULL, FUNDAL_GOMP_NO_QUEUE, 0, 0});
  } else {
    __real_GOMP_target_data_ext(device, MAP_ARGUMENTS);
  }
}

static void end_data(void (*real)(void)) {
  if (fundal_gomp_is_emulated()) {
    emulate((fundal_gomp_directive){.action = FUNDAL_GOMP_END_DATA, .queue = FUNDAL_GOMP_NO_QUEUE});
  } else {
    real();
  }
}

void __wrap_GOMP_target_end_data(void) { end_data(__real_GOMP_target_end_data); }

/* ---- OpenACC ----------------------------------------------------------------------------------------------------- */

void __real_GOACC_parallel_keyed(int flags, void (*body)(void*), MAP_PARAMETERS, ...);
void __real_GOACC_data_start(int flags, MAP_PARAMETERS);
void __real_GOACC_data_end(void);
void __real_GOACC_wait(int queue, int waits, ...);

/* The flags come inverted, so this is clear in a construct that is to stay on the host. */
enum { ACC_NOT_HOST = 1 };

static int is_emulated_acc(int flags) { return (flags & ACC_NOT_HOST) && fundal_gomp_is_emulated(); }

/* C cannot pass "..." on, so we read those arguments, all of them ints, and pass on a fixed number. */
enum { MOST_EXTRAS = 64 };
#define FOUR(a, k) (a)[k], (a)[(k) + 1], (a)[(k) + 2], (a)[(k) + 3]
#define SIXTEEN(a, k) FOUR(a, k), FOUR(a, (k) + 4), FOUR(a, (k) + 8), FOUR(a, (k) + 12)
#define ALL_EXTRAS(a) SIXTEEN(a, 0), SIXTEEN(a, 16), SIXTEEN(a, 32), SIXTEEN(a, 48)

/* Reads `more` after the `used` that have been read, and returns the new count. */
static int read_extras(int* extras, int used, int more, va_list* list) {
  if (used + more > MOST_EXTRAS) stop_with("an OpenACC directive waits for too many queues");
  for (; more > 0; --more) extras[used++] = va_arg(*list, int);
  return used;
}

/* In a directive's list, the default queue stands for all. */
static void wait_for(const int* queues, int count, int waiter) {
  for (int k = 0; k < count; ++k) {
    must(fundal_gomp_wait(queues[k] == FUNDAL_GOMP_DEFAULT_QUEUE ? FUNDAL_GOMP_EVERY_QUEUE : queues[k], waiter));
  }
}

/* The extras of a region are keys, each with some numbers, and then 0. */
enum { DIMENSIONS = 1, ASYNC = 2, WAIT = 3, TOO_LARGE_FOR_KEY = 0xFFFF };
static unsigned topic_of(int key) { return (unsigned)key >> 28U; }
static int operand_of(int key) { return key & 0xFFFF; }

static int numbers_after(int key) {
  switch (topic_of(key)) {
    case DIMENSIONS:
      return __builtin_popcount((unsigned)operand_of(key));
    case ASYNC:
      return operand_of(key) == TOO_LARGE_FOR_KEY;
    case WAIT:
      return (short)operand_of(key) > 0 ? operand_of(key) : 0;
    default:
      return 0;
  }
}

void __wrap_GOACC_parallel_keyed(int flags, void (*body)(void*), MAP_PARAMETERS, ...) {
  int extras[MOST_EXTRAS] = {0};
  va_list list;
  va_start(list, kinds);
  for (int used = read_extras(extras, 0, 1, &list); extras[used - 1] != 0;) {
    used = read_extras(extras, used, numbers_after(extras[used - 1]) + 1, &list);
  }
  va_end(list);

  if (flags & ACC_NOT_HOST) fundal_gomp_notice_loop();
  if (!is_emulated_acc(flags)) {
    __real_GOACC_parallel_keyed(flags, body, MAP_ARGUMENTS, ALL_EXTRAS(extras));
    return;
  }
  int queue = FUNDAL_GOMP_NO_QUEUE;
  for (const int* key = extras; *key != 0; key += 1 + numbers_after(*key)) {
    if (topic_of(*key) == ASYNC) queue = numbers_after(*key) ? key[1] : operand_of(*key);
    if (topic_of(*key) == WAIT) wait_for(key + 1, numbers_after(*key), queue);
  }
  emulate((fundal_gomp_directive){FUNDAL_GOMP_REGION, MAP_ARGUMENTS, body, queue, 1, 0});
}

/* Weak, because GCC 12 replaced GOACC_enter_exit_data by two calls. */
#define WRAP_DATA_DIRECTIVE(name, action)                                                         \
  __attribute__((weak)) void __real_##name(int flags, MAP_PARAMETERS, int queue, int waits, ...); \
  void __wrap_##name(int flags, MAP_PARAMETERS, int queue, int waits, ...) {                      \
    int extras[MOST_EXTRAS] = {0};                                                                \
    va_list list;                                                                                 \
    va_start(list, waits);                                                                        \
    read_extras(extras, 0, waits, &list);                                                         \
    va_end(list);                                                                                 \
    if (is_emulated_acc(flags)) {                                                                 \
      wait_for(extras, waits, queue);                                                             \
      emulate((fundal_gomp_directive){action, MAP_ARGUMENTS, NULL, queue, 1, 0});                 \
    } else {                                                                                      \
      __real_##name(flags, MAP_ARGUMENTS, queue, waits, ALL_EXTRAS(extras));                      \
    }                                                                                             \
  }

WRAP_DATA_DIRECTIVE(GOACC_update, FUNDAL_GOMP_UPDATE)
WRAP_DATA_DIRECTIVE(GOACC_enter_data, FUNDAL_GOMP_ENTER)
WRAP_DATA_DIRECTIVE(GOACC_exit_data, FUNDAL_GOMP_EXIT)
WRAP_DATA_DIRECTIVE(GOACC_enter_exit_data, FUNDAL_GOMP_ENTER_OR_EXIT)

void __wrap_GOACC_data_start(int flags, MAP_PARAMETERS) {
  if (fundal_gomp_is_emulated()) {
    if (!(flags & ACC_NOT_HOST)) count = 0;
    emulate((fundal_gomp_directive){FUNDAL_GOMP_BEGIN_DATA, MAP_ARGUMENTS, NULL, FUNDAL_GOMP_NO_QUEUE, 1, 0});
  } else {
    __real_GOACC_data_start(flags, MAP_ARGUMENTS);
  }
}

void __wrap_GOACC_data_end(void) { end_data(__real_GOACC_data_end); }

void __wrap_GOACC_wait(int queue, int waits, ...) {
  int extras[MOST_EXTRAS] = {0};
  va_list list;
  va_start(list, waits);
  read_extras(extras, 0, waits, &list);
  va_end(list);

  if (!fundal_gomp_is_emulated()) {
    __real_GOACC_wait(queue, waits, ALL_EXTRAS(extras));
  } else if (waits > 0) {
    wait_for(extras, waits, queue);
  } else {
    must(fundal_gomp_wait(FUNDAL_GOMP_EVERY_QUEUE, queue));
  }
}
/* NOLINTEND(bugprone-reserved-identifier) */
