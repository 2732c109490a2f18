/** @file
 * What packages fundal-openmp and fundal-openacc ask of the core, so that gfortran's directives work on the emulated
 * back end. All but the first four calls are refused on any other. */
#ifndef FUNDAL_GOMP_H
#define FUNDAL_GOMP_H

#include "fundal.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Announces an executable or shared object that has directives, before any of its code runs.
 * @param address Any address inside it.
 * @param in_parallel Its omp_in_parallel.
 * @param set_max_active_levels Its omp_set_max_active_levels.
 */
void fundal_gomp_load(const void* address, int (*in_parallel)(void), void (*set_max_active_levels)(int));

/** 1 if the back end is emulated, or will be. It does not start the library. */
int fundal_gomp_is_emulated(void);

/** Says that an offloaded loop begins, so that the library can warn if it will miss the GPU. */
void fundal_gomp_notice_loop(void);

/** Says that the program is about to deallocate host memory.
 * @param block A block from malloc, or null.
 */
void fundal_gomp_notice_free(void* block);

/** OpenACC's queues that have no number of their own. */
enum { FUNDAL_GOMP_DEFAULT_QUEUE = -1, FUNDAL_GOMP_NO_QUEUE = -2, FUNDAL_GOMP_EVERY_QUEUE = -3 };

typedef enum fundal_gomp_action {
  FUNDAL_GOMP_REGION,
  FUNDAL_GOMP_BEGIN_DATA,
  FUNDAL_GOMP_END_DATA,
  FUNDAL_GOMP_ENTER,
  FUNDAL_GOMP_EXIT,
  FUNDAL_GOMP_ENTER_OR_EXIT, /**< the kinds tell which */
  FUNDAL_GOMP_UPDATE
} fundal_gomp_action;

/** An OpenMP or OpenACC directive, as GCC hands it to libgomp. */
typedef struct fundal_gomp_directive {
  fundal_gomp_action action;
  size_t count;
  void** addresses;
  const size_t* sizes;
  const unsigned short* kinds;
  void (*body)(void*); /**< of a region */
  int queue;
  int is_openacc;
  int is_task; /**< an OpenMP task will perform it later */
} fundal_gomp_directive;

/** Takes what a directive needs of the program's variables at the point where it is met.
 * @param prepared Receives what fundal_gomp_perform takes.
 * @param directive The directive.
 */
fundal_status fundal_gomp_prepare(void** prepared, const fundal_gomp_directive* directive);

/** Carries a directive out, or queues it. An OpenMP region must come here inside libgomp's region on the host.
 * @param prepared What fundal_gomp_prepare gave, which is used up.
 */
fundal_status fundal_gomp_perform(void* prepared);

/** Waits for a queue.
 * @param queue A queue, or FUNDAL_GOMP_EVERY_QUEUE.
 * @param waiter The queue that waits, or FUNDAL_GOMP_NO_QUEUE for the caller.
 */
fundal_status fundal_gomp_wait(int queue, int waiter);

/** Asks whether a queue is idle.
 * @param done Receives 1 or 0.
 * @param queue A queue, or FUNDAL_GOMP_EVERY_QUEUE.
 */
fundal_status fundal_gomp_test(int* done, int queue);

/** Copies bytes between any two kinds of memory.
 * @param dst The destination.
 * @param src The source.
 * @param bytes How many.
 * @param queue A queue, or FUNDAL_GOMP_NO_QUEUE.
 */
fundal_status fundal_gomp_copy(void* dst, const void* src, size_t bytes, int queue);

/** Finds the device copy of host memory.
 * @param device_address Receives its address, or null unless all of it is present.
 * @param host The host memory.
 * @param bytes Its size.
 */
fundal_status fundal_gomp_device_address(void** device_address, const void* host, size_t bytes);

/** The reverse.
 * @param host Receives the host's address, or null.
 * @param device_address An address in a device copy.
 */
fundal_status fundal_gomp_host_address(void** host, const void* device_address);

/** Makes the program's own device memory the copy of host memory, or ends that.
 * @param host The host memory.
 * @param device_address The device memory, or null to end it.
 * @param bytes Its size.
 */
fundal_status fundal_gomp_associate(const void* host, void* device_address, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
