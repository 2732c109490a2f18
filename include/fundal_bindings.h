/** @file
 * The part of libfundal's C interface that is for language bindings. */
#ifndef FUNDAL_BINDINGS_H
#define FUNDAL_BINDINGS_H

#include "fundal.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The variables of module fundal_env. They live here so that all the shared objects of a process see the same ones. */
extern int32_t fundal_mydev;
extern int32_t fundal_myhos;
extern int32_t fundal_devtype;
extern int32_t fundal_devs_number;
extern int64_t fundal_dev_memory_avail;
extern int64_t fundal_dev_memory_total;
extern int32_t fundal_local_comm;

/** While on, this thread's current device is fundal_mydev, unless it has chosen another since that was last assigned
 * to; and choosing a device sets fundal_mydev. A binding turns it on for the length of each call.
 * @param on 1 or 0.
 */
void fundal_follow_mydev(int on);

/** These hold the rules of the Fortran interface. `call` is the name that messages give the call. */
enum {
  FUNDAL_CALL_HAS_STATUS = 1,    /**< the user sees the status, so the "warn" policy need not excuse a bad free */
  FUNDAL_CALL_DST_ON_DEVICE = 2, /**< refuse host memory on that side */
  FUNDAL_CALL_SRC_ON_DEVICE = 4,
  FUNDAL_CALL_LOOSE_SHAPE = 8, /**< also accept two contiguous arrays of equal size, and at rank 1 a longer dst */
  FUNDAL_CALL_SWAP = 16        /**< `axes` names two dimensions to exchange, not a permutation */
};

/** Allocates an array with the given bounds. `array` brings the element size and rank, and in `data` the array to be
 * replaced, or null; on return `data` is the new array, the old one if it was kept, or null. `initial` is null, a
 * rank-0 view of a value, or an array of the new shape, which may be part of the old one.
 * @param array The array.
 * @param lower The first index along each axis.
 * @param upper The last index along each axis.
 * @param initial The first values.
 * @param options The device, space, stream and label; may be null.
 * @param call The name that messages give the call.
 * @param flags FUNDAL_CALL_ flags, or 0.
 */
fundal_status fundal_alloc_checked(fundal_view* array, const int64_t* lower, const int64_t* upper,
                                   const fundal_view* initial, const fundal_alloc_options* options, const char* call,
                                   unsigned flags);

/** Frees an array that must be a whole block on `device` (or FUNDAL_ALL_DEVICES), as the registry policy directs. Sets
 * `data` to null if the caller should forget its pointer.
 * @param array The array.
 * @param device The device that it must be on.
 * @param stream Orders the call; null makes it blocking.
 * @param call The name that messages give the call.
 * @param flags FUNDAL_CALL_ flags, or 0.
 */
fundal_status fundal_free_checked(fundal_view* array, int device, fundal_stream stream, const char* call,
                                  unsigned flags);

/** Fortran forgets the lower bound of an empty dimension. This puts back those that a whole block was last given.
 * @param array The array; any other than a whole block leaves `lower` alone.
 * @param lower The first index along each axis, which is changed for the empty ones.
 */
fundal_status fundal_recall_lower_bounds(const fundal_view* array, int64_t* lower);

/** fundal_copy with the Fortran interface's rules.
 * @param dst The destination.
 * @param src The source.
 * @param stream Orders the call; null makes it blocking.
 * @param call The name that messages give the call.
 * @param flags FUNDAL_CALL_ flags, or 0.
 */
fundal_status fundal_copy_checked(const fundal_view* dst, const fundal_view* src, fundal_stream stream,
                                  const char* call, unsigned flags);

/** Rearranges a view's dimensions, counted from 1: dimension k becomes what dimension axes[k] was.
 * @param view The view, which is changed.
 * @param axes The dimensions.
 * @param count How many there are.
 * @param call The name that messages give the call.
 * @param flags FUNDAL_CALL_ flags, or 0.
 */
fundal_status fundal_reorder_checked(fundal_view* view, const int* axes, int count, const char* call, unsigned flags);

/** Succeeds if the view has no gaps and runs forwards.
 * @param view The view.
 * @param call The name that messages give the call.
 */
fundal_status fundal_contiguous_checked(const fundal_view* view, const char* call);

/** Succeeds if a host array may be deallocated: it is not pinned and has no twin.
 * @param view The view.
 * @param call The name that messages give the call.
 */
fundal_status fundal_releasable_checked(const fundal_view* view, const char* call);

/** Makes "call: detail" the thread's last error and returns `status`. A null detail keeps the last error's own.
 * @param status The status to return.
 * @param call The name that messages give the call.
 * @param detail What went wrong.
 */
fundal_status fundal_raise(fundal_status status, const char* call, const char* detail);

/** Writes the thread's last error to standard error. Fortran's own output would deadlock inside a write statement. */
fundal_status fundal_print_last_error(void);

/* ---- What the packages for loops ask of the core ----------------------------------------------------------------- */

enum { FUNDAL_LOOPS_ON_CPU = 1, FUNDAL_LOOPS_OFFLOADED = 2 };

/** Says, before the first call, how the program was built. With FUNDAL_LOOPS_ON_CPU alone, the default back end is
 * host.
 * @param flags FUNDAL_LOOPS_ flags.
 */
void fundal_declare_loops(unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
