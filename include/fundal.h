/** @file
 * libfundal: GPU memory for Fortran and C programs. This header is the C interface, in C99.
 *
 * Any call may come first, from any thread. A call that fails returns a non-zero status, leaves a message in
 * fundal_last_error() and changes nothing unless its comment says so. The library never exits, aborts or throws.
 *
 * A null stream makes a call blocking: it follows the caller's earlier work on the default and other blocking streams,
 * and its result is visible to every stream on return.
 *
 * No two families of constants share a value, so one in the wrong place is refused. Each family of choices has a
 * hundred of its own between 100 and 1023, and each flag has a bit of its own from 1024 up.
 */
#ifndef FUNDAL_H
#define FUNDAL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FUNDAL_VERSION_MAJOR 2
#define FUNDAL_VERSION_MINOR 0
#define FUNDAL_VERSION_PATCH 0

/* ---- Errors ------------------------------------------------------------------------------------------------------ */

typedef int fundal_status;

enum {
  FUNDAL_SUCCESS = 0,
  FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED = 101, /**< out of memory, or a size that overflows */
  FUNDAL_ERR_NO_DEVICE = 102,              /**< no such device, or no GPU where one was required */
  FUNDAL_ERR_NOT_REGISTERED = 103,         /**< not (or no longer) our memory, or a range that leaves its allocation */
  FUNDAL_ERR_DEV_ID_MISMATCH = 104,        /**< the block is on another device */
  FUNDAL_ERR_NOT_CONTIGUOUS = 105,         /**< the call needs an array without gaps */
  FUNDAL_ERR_MEMCPY_FAILED = 106,          /**< the GPU runtime failed during a copy */
  FUNDAL_ERR_SHAPE_MISMATCH = 107,
  FUNDAL_ERR_INVALID_ARGUMENT = 108, /**< also a bad setting, and a destroyed handle */
  FUNDAL_ERR_BACKEND = 109,          /**< any other failure of the GPU runtime or the operating system */
  FUNDAL_ERR_CORRUPTED = 110         /**< FUNDAL_CHECK found a stray write */
};

/** The message of the calling thread's latest failure, or "". Valid until that thread's next failure. */
const char* fundal_last_error(void);

/** The version of the library that is loaded, as "2.0.0". */
const char* fundal_version(void);

/* ---- Devices ----------------------------------------------------------------------------------------------------- */

/** Far from zero, so that a computed device number of -1 is reported and not mistaken for one of these. */
enum { FUNDAL_CURRENT_DEVICE = -100, FUNDAL_ALL_DEVICES = -101 };

enum {
  FUNDAL_INIT_REQUIRE_DEVICE = 32768, /**< fail with FUNDAL_ERR_NO_DEVICE instead of falling back to the host */
  FUNDAL_INIT_OFFLOAD_LOOPS =
      65536,                       /**< the program's kernels are OpenMP or OpenACC loops: warn if they miss the GPU */
  FUNDAL_INIT_KEEP_DEVICE = 131072 /**< ignore local_rank, and stay on the device that the program has chosen */
};

/** Optional. Selects device local_rank modulo the device count. May be repeated, also after a failure.
 * @param local_rank The process's rank on its node.
 * @param flags FUNDAL_INIT_ flags, or 0.
 */
fundal_status fundal_init(int local_rank, unsigned flags);

/** Optional. Waits for all work and returns idle memory and threads. Live blocks stay valid, and so does the library.
 * If no block, stream, event, batch or graph is left, the program may then destroy or change its GPU context.
 */
fundal_status fundal_finalize(void);

/** "cuda", "hip", "host" or "emulated"; "none" when start-up fails, with the reason in fundal_last_error(). */
const char* fundal_backend_name(void);

/** 1 once fundal_init has settled for the host although the library has a GPU back end, else 0. */
int fundal_is_host_fallback(void);

/** The number of devices, which on the host is 1.
 * @param count Receives the number.
 */
fundal_status fundal_get_device_count(int* count);

/** The current device, which belongs to the calling thread and is the GPU runtime's own.
 * @param device Receives its number.
 */
fundal_status fundal_get_device(int* device);

/** Makes a device current for the calling thread. On the host any number selects 0.
 * @param device Its number.
 */
fundal_status fundal_set_device(int device);

typedef struct fundal_device_info {
  size_t size;
  int64_t memory_total; /**< bytes; no more than FUNDAL_MEMORY_LIMIT */
  int64_t memory_free;  /**< bytes; includes the pool's idle memory */
  char name[256];
  char vendor[64];
  char driver[64];
  int64_t multiprocessors; /**< on the host, the threads that the library uses */
} fundal_device_info;

#define FUNDAL_DEVICE_INFO_INIT {sizeof(fundal_device_info), 0, 0, "", "", "", 0}

/** A device's names and memory.
 * @param device A device number, or FUNDAL_CURRENT_DEVICE.
 * @param info Set up with FUNDAL_DEVICE_INFO_INIT; receives the facts.
 */
fundal_status fundal_get_device_info(int device, fundal_device_info* info);

/** Waits for all work, on any stream, on every device that the library has used. */
fundal_status fundal_sync(void);

/** Turns the GPU runtime's profiler on. No effect without a profiler. */
fundal_status fundal_profiler_start(void);

/** Turns it off. */
fundal_status fundal_profiler_stop(void);

/** On the emulated back end the program may touch device memory until fundal_loops_end, and finds a twin's device copy
 * at the host array's address. Elsewhere it does nothing. Pairs may nest. In between, no thread may use a twin in any
 * other way. gfortran's offloaded loops need neither call.
 */
fundal_status fundal_loops_begin(void);

/** Ends what fundal_loops_begin began. */
fundal_status fundal_loops_end(void);

/* ---- Streams and events ------------------------------------------------------------------------------------------ */

/** Handles are never reused, so one that has been destroyed is always recognised. Destroying null does nothing. */
typedef struct fundal_stream_handle* fundal_stream;
typedef struct fundal_event_handle* fundal_event;

/** The calls that take these also take CUDA's and HIP's own flags of the same meaning. */
enum { FUNDAL_STREAM_NON_BLOCKING = 1024 };
enum { FUNDAL_EVENT_BLOCKING_SYNC = 2048, FUNDAL_EVENT_NO_TIMING = 4096 };

/** Destroying the wrapper destroys the native stream or event too. */
enum { FUNDAL_WRAP_TAKE_OWNERSHIP = 8192 };

/** Creates a stream on the current device.
 * @param stream Receives the new handle.
 * @param flags FUNDAL_STREAM_NON_BLOCKING, or 0.
 * @param priority Lower is more urgent, and 0 is usual. It is clamped to the range.
 */
fundal_status fundal_stream_create(fundal_stream* stream, unsigned flags, int priority);

/** The priorities that streams of the current device can have.
 * @param least_urgent Receives the highest number.
 * @param most_urgent Receives the lowest.
 */
fundal_status fundal_stream_priority_range(int* least_urgent, int* most_urgent);

/** A handle for a cudaStream_t or hipStream_t of the current device; null is the default stream, without the blocking.
 * Destroy the wrapper before the native stream.
 * @param stream Receives the new handle.
 * @param native The GPU runtime's own handle.
 * @param flags FUNDAL_WRAP_TAKE_OWNERSHIP, or 0.
 */
fundal_status fundal_stream_wrap(fundal_stream* stream, void* native, unsigned flags);

/** The cudaStream_t or hipStream_t behind a handle.
 * @param stream The stream; null is the default stream.
 * @param native Receives it.
 */
fundal_status fundal_stream_native(fundal_stream stream, void** native);

/** A handle for the stream behind an OpenACC async queue of the calling thread. Where loops run on the CPU, they have
 * ended when they return, and so calls on this handle block too.
 * @param stream Receives the new handle.
 * @param queue The number in the async clause.
 */
fundal_status fundal_stream_wrap_acc_queue(fundal_stream* stream, int queue);

/** Waits for a stream's work.
 * @param stream The stream; null is the default stream.
 */
fundal_status fundal_stream_sync(fundal_stream stream);

/** Whether a stream's work is done.
 * @param stream The stream; null is the default stream.
 * @param done Receives 1 or 0.
 */
fundal_status fundal_stream_query(fundal_stream stream, int* done);

/** Later work on the stream waits for the event's latest record. An event never recorded counts as complete.
 * @param stream The stream; null is the default stream.
 * @param event The event.
 */
fundal_status fundal_stream_wait(fundal_stream stream, fundal_event event);

/** A stream that the handle owns is waited for first.
 * @param stream The stream.
 */
fundal_status fundal_stream_destroy(fundal_stream stream);

/** Creates an event on the current device.
 * @param event Receives the new handle.
 * @param flags FUNDAL_EVENT_ flags, or 0.
 */
fundal_status fundal_event_create(fundal_event* event, unsigned flags);

/** A handle for a cudaEvent_t or hipEvent_t.
 * @param event Receives the new handle.
 * @param native The GPU runtime's own handle.
 * @param flags FUNDAL_WRAP_TAKE_OWNERSHIP, or 0.
 */
fundal_status fundal_event_wrap(fundal_event* event, void* native, unsigned flags);

/** The cudaEvent_t or hipEvent_t behind a handle.
 * @param event The event.
 * @param native Receives it.
 */
fundal_status fundal_event_native(fundal_event event, void** native);

/** Marks the present end of a stream's work.
 * @param event The event.
 * @param stream The stream; null is the default stream.
 */
fundal_status fundal_event_record(fundal_event event, fundal_stream stream);

/** Waits for the event's latest record.
 * @param event The event.
 */
fundal_status fundal_event_sync(fundal_event event);

/** Whether the event's latest record has been reached.
 * @param event The event.
 * @param done Receives 1 or 0.
 */
fundal_status fundal_event_query(fundal_event event, int* done);

/** Waits for both events, which must have been recorded and have timing.
 * @param start The earlier event.
 * @param stop The later one.
 * @param seconds Receives the time between them.
 */
fundal_status fundal_event_elapsed(fundal_event start, fundal_event stop, double* seconds);

/** Destroys an event.
 * @param event The event.
 */
fundal_status fundal_event_destroy(fundal_event event);

/* ---- Memory ------------------------------------------------------------------------------------------------------ */

enum {
  FUNDAL_SPACE_DEVICE = 200,
  FUNDAL_SPACE_PINNED = 201, /**< page-locked host memory */
  FUNDAL_SPACE_MANAGED = 202 /**< migrates on demand; refused beyond the device's free memory */
};

enum { FUNDAL_MAX_LABEL = 4096 }; /**< bytes */

typedef struct fundal_alloc_options {
  size_t size;
  int device;
  int space; /**< a FUNDAL_SPACE_ constant; 0 means that of the block being replaced, or else device memory */
  fundal_stream stream; /**< device memory is ready in this stream's order; the call waits only to reclaim memory */
  const char* label;    /**< copied; names the block in messages and reports */
} fundal_alloc_options;

#define FUNDAL_ALLOC_OPTIONS_INIT {sizeof(fundal_alloc_options), FUNDAL_CURRENT_DEVICE, 0, NULL, NULL}

/** Allocates a block, aligned to 256 bytes. Zero bytes give a distinct block like any other.
 * @param ptr Receives the block, or null after a failure.
 * @param bytes The size in bytes.
 * @param options The device, space, stream and label; may be null.
 */
fundal_status fundal_alloc(void** ptr, size_t bytes, const fundal_alloc_options* options);

/** Checks its arguments, frees *ptr and allocates. Contents are not kept, and out of memory leaves *ptr null. The old
 * label and space are kept unless the options name others.
 * @param ptr Holds the old block or null, and receives the new one.
 * @param bytes The size in bytes.
 * @param options The device, space, stream and label; may be null.
 */
fundal_status fundal_replace(void** ptr, size_t bytes, const fundal_alloc_options* options);

/** Safe while kernels on any stream still use the block. Null is accepted. FUNDAL_ERR_CORRUPTED still frees.
 * @param ptr The block.
 */
fundal_status fundal_free(void* ptr);

/** Frees in the stream's order: no other stream may still be using the block.
 * @param ptr The block.
 * @param stream The stream; null makes it a plain free.
 */
fundal_status fundal_free_on(void* ptr, fundal_stream stream);

/** Page-locks existing host memory. Pinning the same range again is counted; any other overlap is refused.
 * @param host Where the range begins.
 * @param bytes The size in bytes.
 */
fundal_status fundal_pin(void* host, size_t bytes);

/** Undoes one fundal_pin.
 * @param host Where the range begins.
 */
fundal_status fundal_unpin(void* host);

/** Returns the pool's idle memory to the GPU runtime. */
fundal_status fundal_pool_trim(void);

typedef struct fundal_stats {
  size_t size;
  int64_t allocs;         /**< live allocations */
  int64_t bytes;          /**< their bytes, as requested */
  int64_t peak_bytes;     /**< the most that `bytes` has been */
  int64_t reserved_bytes; /**< held by the pools, in use or idle */
  int64_t backend_allocs; /**< times that a pool has asked the GPU runtime for memory and got it */
  int64_t staging_bytes;  /**< pinned buffers for copies of pageable memory */
} fundal_stats;

#define FUNDAL_STATS_INIT {sizeof(fundal_stats), 0, 0, 0, 0, 0, 0}

/** Counts live blocks and their bytes.
 * @param device A device number, FUNDAL_CURRENT_DEVICE or FUNDAL_ALL_DEVICES.
 * @param stats Set up with its _INIT macro; receives the figures.
 */
fundal_status fundal_get_stats(int device, fundal_stats* stats);

/** Receives one line of text, without its newline. */
typedef void (*fundal_line_fn)(const char* line, void* context);

/** A line for each live allocation, oldest first, then the total.
 * @param write_line Called for each line.
 * @param context Passed to `write_line`.
 */
fundal_status fundal_alloc_report(fundal_line_fn write_line, void* context);

/** The back end in use, why each GPU back end did or did not load, and the settings in force.
 * @param write_line Called for each line.
 * @param context Passed to `write_line`.
 */
fundal_status fundal_describe(fundal_line_fn write_line, void* context);

/** Sets what misuse in Fortran leads to, overriding FUNDAL_REGISTRY.
 * @param policy "off", "warn" or "error".
 */
fundal_status fundal_set_registry_policy(const char* policy);

/** With FUNDAL_CHECK=on, examines every guard band and freed block now, and reports each stray write once. */
fundal_status fundal_check(void);

/* ---- Copies ------------------------------------------------------------------------------------------------------ */

#define FUNDAL_MAX_RANK 15

/** Element (i, j, ...) is at data + i * stride[0] + j * stride[1] + ...; strides are in bytes, and of either sign. */
typedef struct fundal_view {
  void* data;
  size_t element_size;
  int rank;
  int64_t extent[FUNDAL_MAX_RANK];
  int64_t stride[FUNDAL_MAX_RANK];
} fundal_view;

/** Describes an array without gaps, first axis fastest.
 * @param view Receives the description.
 * @param data The first element.
 * @param element_size The bytes of one element.
 * @param rank The number of axes.
 * @param extent The length of each axis.
 */
fundal_status fundal_view_dense(fundal_view* view, void* data, size_t element_size, int rank, const int64_t* extent);

/** Copies between any two kinds of memory; element sizes and extents must agree.
 *
 * An empty copy does nothing. Gaps in the destination are never written. Overlapping sides give the result of a copy
 * through a temporary. A destination that overlaps itself, and a range that leaves its allocation, are refused. On a
 * stream the call returns at once if both sides are device or pinned memory; a pageable side has been read or written
 * by the time it returns.
 * @param dst The destination.
 * @param src The source.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_copy(const fundal_view* dst, const fundal_view* src, fundal_stream stream);

/** fundal_copy for a range of bytes.
 * @param dst The destination.
 * @param src The source.
 * @param bytes The size in bytes.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_memcpy(void* dst, const void* src, size_t bytes, fundal_stream stream);

/** Copies one dense array to another with its axes reordered. The first axis is the fastest.
 * @param dst The destination.
 * @param src The source.
 * @param element_size The bytes of one element.
 * @param rank The number of axes.
 * @param extent The length of each axis of the source.
 * @param perm Axis k of `dst` is axis perm[k] of `src`, counted from 0.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_permute(void* dst, const void* src, size_t element_size, int rank, const int64_t* extent,
                             const int* perm, fundal_stream stream);

/** Sets every element to one value, which is read before the return.
 * @param dst The destination.
 * @param element The bytes of one element, in host memory.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_fill(const fundal_view* dst, const void* element, fundal_stream stream);

/** Gives a whole block, seen as an array without gaps, new inclusive bounds, and updates the view. Elements whose
 * indices are in both arrays keep their values, and the others get `element` unless that is null. `old_lower` says
 * where the indices begin now; it and `lower` may be null for zeros. The label, space and device are kept.
 *
 * If the device cannot hold both arrays, the values wait in host memory, and the call blocks. After a failure the
 * array has its old bounds and values, but may have moved.
 * @param array The whole block; receives the new one.
 * @param old_lower The present first index along each axis.
 * @param lower The new first indices.
 * @param upper The new last indices.
 * @param element The value of new elements, in host memory; may be null.
 * @param stream Orders the call; null makes it blocking, after the work of every stream.
 */
fundal_status fundal_resize(fundal_view* array, const int64_t* old_lower, const int64_t* lower, const int64_t* upper,
                            const void* element, fundal_stream stream);

/* ---- Types, for the calls that look at values -------------------------------------------------------------------- */

/** A view that is given a type must have its element size, and be aligned for it. A complex number is two reals. */
typedef int fundal_type;
enum {
  FUNDAL_TYPE_OTHER = 400, /**< any element, moved as it is */
  FUNDAL_TYPE_INT8 = 401,
  FUNDAL_TYPE_INT16 = 402,
  FUNDAL_TYPE_INT32 = 403,
  FUNDAL_TYPE_INT64 = 404,
  FUNDAL_TYPE_REAL32 = 405,
  FUNDAL_TYPE_REAL64 = 406,
  FUNDAL_TYPE_COMPLEX_REAL32 = 407,
  FUNDAL_TYPE_COMPLEX_REAL64 = 408
};

/** fundal_copy between the two real types, or the two complex ones, with the bits of a C assignment. The GPU converts,
 * so host memory crosses the bus at its own size. Equal types make a plain copy, and any other pair is refused.
 * @param dst The destination.
 * @param dst_type The destination's FUNDAL_TYPE_ constant.
 * @param src The source.
 * @param src_type The source's FUNDAL_TYPE_ constant.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_convert(const fundal_view* dst, fundal_type dst_type, const fundal_view* src, fundal_type src_type,
                             fundal_stream stream);

/* ---- Gather and scatter ------------------------------------------------------------------------------------------ */

/** A list of positions along an axis, checked and prepared once. */
typedef struct fundal_index_handle* fundal_index;

/** Copies and checks a list.
 * @param index Receives the new handle.
 * @param positions A rank-1 view of int32 or int64, in any memory.
 * @param first What positions count from: 0 or 1.
 */
fundal_status fundal_index_create(fundal_index* index, const fundal_view* positions, int first);

/** Makes the list of the positions where a mask is true, in rising order. The call waits for their number.
 * @param index Receives the new handle.
 * @param count Receives the length of the list; may be null.
 * @param mask A rank-1 view in any memory, with elements of 1, 2, 4 or 8 bytes. Any that is not zero is true.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_index_select(fundal_index* index, int64_t* count, const fundal_view* mask, fundal_stream stream);

/** Destroys a list.
 * @param index The list of positions.
 */
fundal_status fundal_index_destroy(fundal_index index);

/** dst[.., k, ..] = src[.., positions[k], ..] along `axis`, counted from 0. The other extents agree. The arrays may be
 * in any memory, and overlapping ones give the result of going through a temporary.
 * @param dst The destination.
 * @param src The source.
 * @param index The list of positions.
 * @param axis The axis that the positions are on, from 0.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_gather(const fundal_view* dst, const fundal_view* src, fundal_index index, int axis,
                            fundal_stream stream);

/** Integer sums wrap. A minimum or maximum with a NaN is NaN. Complex types have only sums. */
enum {
  FUNDAL_OP_REPLACE = 300,
  FUNDAL_OP_SUM = 301,
  FUNDAL_OP_MIN = 302,
  FUNDAL_OP_MAX = 303,
  FUNDAL_OP_MAXABS = 304 /**< for reductions alone */
};

/** dst[.., positions[k], ..] = op(itself, src[.., k, ..]) for each k in turn, with the bits of that plain loop.
 * FUNDAL_OP_REPLACE ignores `type`.
 * @param dst The destination.
 * @param src The source.
 * @param index The list of positions.
 * @param axis The axis that the positions are on, from 0.
 * @param op A FUNDAL_OP_ constant.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_scatter(const fundal_view* dst, const fundal_view* src, fundal_index index, int axis, int op,
                             fundal_type type, fundal_stream stream);

/* ---- Reductions -------------------------------------------------------------------------------------------------- */

/** These take integer and real arrays in any memory. A result's bits depend on the values alone: not on their layout or
 * order, the threads or the back end. Any NaN gives NaN. A sum of integers that does not fit is refused; if it was
 * queued, by the next call that waits. All but fundal_reduce_into return when the result is in host memory. */
enum {
  FUNDAL_REDUCE_SUM = 301,   /**< of reals, exact and rounded once, and +0 if zero; of integers, an int64_t */
  FUNDAL_REDUCE_MIN = 302,   /**< -0 is below +0. With no elements, the largest finite value */
  FUNDAL_REDUCE_MAX = 303,   /**< with no elements, the lowest finite value, as for the next */
  FUNDAL_REDUCE_MAXABS = 304 /**< the lowest integer counts as the largest */
};

/** Reduces an array along all axes but the kept ones, into any memory. Each element of `dst` has the bits that
 * fundal_reduce gives for its section. With a stream and a `dst` that the GPU reaches, the work is queued.
 * @param dst Has the extents of the kept axes.
 * @param dst_type That of the source, or FUNDAL_TYPE_INT64 for a sum of integers.
 * @param src The source.
 * @param src_type The source's FUNDAL_TYPE_ constant.
 * @param op FUNDAL_OP_SUM, FUNDAL_OP_MIN, FUNDAL_OP_MAX or FUNDAL_OP_MAXABS.
 * @param keep_count The number of kept axes.
 * @param keep Those axes, from 0 and in rising order.
 * @param times Factors of a real source's type and rank, whose extents of 1 are repeated; may be null.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_reduce_into(const fundal_view* dst, fundal_type dst_type, const fundal_view* src,
                                 fundal_type src_type, int op, int keep_count, const int* keep,
                                 const fundal_view* times, fundal_stream stream);

/** Reduces an array to one number of its type, or for a sum of integers to an int64_t.
 * @param result Receives the result, in host memory.
 * @param reduction A FUNDAL_REDUCE_ constant.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                            fundal_stream stream);

/** The exact sum of the products of two real arrays of one shape, each product rounded to their type.
 * @param result Receives the result, in host memory.
 * @param a One array.
 * @param b The other.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_dot(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                         fundal_stream stream);

/** For the first two, a NaN comes before any number, and the two zeros are equal. */
enum { FUNDAL_FIND_MIN = 500, FUNDAL_FIND_MAX = 501, FUNDAL_FIND_NONFINITE = 502 };

/** Sets a position for each axis, counted from 0, to those of the first such element, or all to -1 if there is none.
 * @param position Receives the position.
 * @param what A FUNDAL_FIND_ constant.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_find(int64_t* position, int what, const fundal_view* array, fundal_type type,
                          fundal_stream stream);

/* ---- Batches: many copies, planned once and run together --------------------------------------------------------- */

typedef struct fundal_batch_handle* fundal_batch;

/** Creates an empty batch.
 * @param batch Receives the new handle.
 */
fundal_status fundal_batch_create(fundal_batch* batch);

/** Both sides are device memory of one device, or pinned. Extents agree, or one side is a contiguous rank-1 buffer of
 * as many elements. The copies run at the same time, so none may write what another reads or writes.
 * @param batch The batch.
 * @param dst The destination.
 * @param src The source.
 */
fundal_status fundal_batch_add(fundal_batch batch, const fundal_view* dst, const fundal_view* src);

/** The same for a copy that converts, as in fundal_convert.
 * @param batch The batch.
 * @param dst The destination.
 * @param dst_type The destination's FUNDAL_TYPE_ constant.
 * @param src The source.
 * @param src_type The source's FUNDAL_TYPE_ constant.
 */
fundal_status fundal_batch_add_converting(fundal_batch batch, const fundal_view* dst, fundal_type dst_type,
                                          const fundal_view* src, fundal_type src_type);

/** Makes all the copies. Fails with FUNDAL_ERR_NOT_REGISTERED if one of the arrays has been freed or unpinned.
 * @param batch The batch.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_batch_run(fundal_batch batch, fundal_stream stream);

/** Destroys a batch.
 * @param batch The batch.
 */
fundal_status fundal_batch_destroy(fundal_batch batch);

/* ---- Graphs: a stream's work, captured once and replayed --------------------------------------------------------- */

/** While a stream is being captured, by these calls or the vendor's own, work on it is recorded and not done. Copies,
 * fills, gathers, scatters and batches of device, pinned and managed memory can be recorded, as can events, through
 * which other streams join in. What cannot be, such as allocating, freeing, waiting or pageable memory, is refused with
 * FUNDAL_ERR_INVALID_ARGUMENT, and the capture goes on. */
typedef struct fundal_graph_handle* fundal_graph;

/** Begins to capture a stream's work.
 * @param stream Not a default stream.
 */
fundal_status fundal_graph_begin(fundal_stream stream);

/** Ends the capture, even if it fails. The stream must have waited for all that joined it.
 * @param graph Receives the new handle.
 * @param stream The stream that is being captured.
 */
fundal_status fundal_graph_end(fundal_graph* graph, fundal_stream stream);

/** Replays the work. Fails with FUNDAL_ERR_NOT_REGISTERED if an array that the library's part of it uses has been
 * freed.
 * @param graph The graph.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_graph_run(fundal_graph graph, fundal_stream stream);

/** Destroys a graph.
 * @param graph The graph.
 */
fundal_status fundal_graph_destroy(fundal_graph graph);

/* ---- The host-to-device address table ---------------------------------------------------------------------------- */

/** Records a pair, replacing any for that host address. `bytes`, which may be 0, is checked against the device's block.
 * Freeing a block removes the pairs that point into it.
 * @param host The host address.
 * @param device_ptr The device address.
 * @param bytes The size in bytes.
 */
fundal_status fundal_associate(const void* host, void* device_ptr, size_t bytes);

/** Forgets a pair, if there is one.
 * @param host Its host address.
 */
fundal_status fundal_deassociate(const void* host);

/** Forgets every pair. */
fundal_status fundal_deassociate_all(void);

/** Gives the device address recorded for `host`, or its place in a twin, or null.
 * @param host The host address.
 * @param device_ptr Receives the device address.
 */
fundal_status fundal_lookup(const void* host, void** device_ptr);

/** A twin is a device copy of a contiguous host array, which OpenMP and OpenACC loops find by the host address. On the
 * host back end the two are one. Creating it again keeps the twin, and one destroy releases it. `element` may be null;
 * otherwise the twin is filled with it. Twins are not counted in fundal_stats.
 * @param host The host array.
 * @param element The first value of every element; may be null.
 * @param device A device number, or FUNDAL_CURRENT_DEVICE.
 */
fundal_status fundal_twin_create(const fundal_view* host, const void* element, int device);

/** Releases a twin.
 * @param host The whole host array.
 */
fundal_status fundal_twin_destroy(const fundal_view* host);

/** Copies to the twin.
 * @param host Any section of the host array.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_twin_to_device(const fundal_view* host, fundal_stream stream);

/** Copies from the twin.
 * @param host Any section of the host array.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_twin_from_device(const fundal_view* host, fundal_stream stream);

/** Turns a view of a twin's host array, or of one that OpenMP or OpenACC has mapped, into the same view of its device
 * copy. Device memory, and any array on the host back end, stays as it is. Others get FUNDAL_ERR_NOT_REGISTERED.
 * @param array The view, which is changed.
 */
fundal_status fundal_twin_of(fundal_view* array);

/* ---- Mirrors: device copies of structs that hold pointers -------------------------------------------------------- */

typedef struct fundal_mirror_handle* fundal_mirror;

/** Mirrors `bytes` of structs at `array`, which must stay in place.
 * @param mirror Receives the new handle.
 * @param array The first struct.
 * @param bytes The size in bytes.
 * @param options Only its device and label are used; may be null.
 */
fundal_status fundal_mirror_create(fundal_mirror* mirror, void* array, size_t bytes,
                                   const fundal_alloc_options* options);

/** The component consists of structs, which can be owners in turn. */
enum { FUNDAL_MIRROR_STRUCTS = 16384 };

/** Adds the host memory that a pointer in the struct `owner` points to. The owner lies in the mirrored array or in a
 * component attached before. `component` is null for a null pointer. `descriptor_bytes` is the size of what describes
 * the component, beginning with its address: sizeof(void*) in C. Attach again after reallocating.
 * @param mirror The mirror.
 * @param owner The struct that holds the pointer.
 * @param owner_bytes Its size.
 * @param component What the pointer points to.
 * @param descriptor_bytes The size of the pointer or descriptor.
 * @param flags FUNDAL_MIRROR_STRUCTS, or 0.
 */
fundal_status fundal_mirror_attach(fundal_mirror mirror, const void* owner, size_t owner_bytes,
                                   const fundal_view* component, size_t descriptor_bytes, unsigned flags);

/** Copies the structs and their components to the device, with their pointers redirected.
 * @param mirror The mirror.
 */
fundal_status fundal_mirror_to_device(fundal_mirror mirror);

/** Brings back everything but the pointers. Refused if the host's pointers have changed since the upload.
 * @param mirror The mirror.
 */
fundal_status fundal_mirror_from_device(fundal_mirror mirror);

/** The device copy of the array; the same for the mirror's whole life.
 * @param mirror The mirror.
 * @param device_ptr Receives its address.
 */
fundal_status fundal_mirror_device_ptr(fundal_mirror mirror, void** device_ptr);

/** Destroys a mirror and its device copy.
 * @param mirror The mirror.
 */
fundal_status fundal_mirror_destroy(fundal_mirror mirror);

/* ---- Heaps for allocation inside kernels: see fundal_heap.h ------------------------------------------------------ */

/** A device address. Pass it to kernels by value. */
typedef struct fundal_heap_state* fundal_heap;

typedef struct fundal_heap_stats {
  size_t size;
  int64_t capacity;   /**< bytes */
  int64_t bytes;      /**< in use; every request is rounded up to 64 */
  int64_t peak_bytes; /**< since creation or the last reset, like the next two */
  int64_t failed_requests;
  int64_t bad_frees; /**< of pointers that were not live blocks; they were ignored */
} fundal_heap_stats;

#define FUNDAL_HEAP_STATS_INIT {sizeof(fundal_heap_stats), 0, 0, 0, 0, 0}

/** Takes `bytes`, and 6.5% more for bookkeeping, from the pool.
 * @param heap Receives the new handle.
 * @param bytes The size in bytes.
 * @param options Only its device and label are used; may be null.
 */
fundal_status fundal_heap_create(fundal_heap* heap, size_t bytes, const fundal_alloc_options* options);

/** Waits for the device, and gives a heap's figures.
 * @param heap The heap.
 * @param stats Set up with its _INIT macro; receives the figures.
 */
fundal_status fundal_heap_get_stats(fundal_heap heap, fundal_heap_stats* stats);

/** Waits for the device, frees every block and clears the counters.
 * @param heap The heap.
 */
fundal_status fundal_heap_reset(fundal_heap heap);

/** Destroys a heap.
 * @param heap The heap.
 */
fundal_status fundal_heap_destroy(fundal_heap heap);

#ifdef __cplusplus
}
#endif

#endif
