/* The same as gomp_directives.c, for the routines of OpenACC and OpenMP that map, move or wait.
 *
 * The routines of gfortran's module openacc call the C ones inside libgomp, where the linker cannot step in. So they
 * are defined here once more. */
#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "gomp_wrappers.h"

/* The names are the linker's. NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define WEAK __attribute__((weak))

/* Opens the definition of a wrapper, and leaves to libgomp unless the back end is emulated. */
#define WRAP(result, name, parameters, arguments)                                                                    \
  WEAK result __real_##name parameters;                                                                              \
  static result emulated_##name parameters;                                                                          \
  result __wrap_##name parameters { return (fundal_gomp_is_emulated() ? emulated_##name : __real_##name)arguments; } \
  static result emulated_##name parameters

#define WRAP_VOID(name, parameters, arguments)                                                               \
  WEAK void __real_##name parameters;                                                                        \
  static void emulated_##name parameters;                                                                    \
  void __wrap_##name parameters { (fundal_gomp_is_emulated() ? emulated_##name : __real_##name) arguments; } \
  static void emulated_##name parameters

/* GCC's numbers for the clauses that the routines stand for. */
enum { CREATE = 0, COPYIN = 1, COPYOUT = 2, DELETE_FINALIZE = 7, DELETE = 23, ATTACH = 80, FORCE = 128 };

static void* device_address(const void* host, size_t bytes) {
  void* address = NULL;
  must(fundal_gomp_device_address(&address, host, bytes));
  return address;
}

static void as_directive(fundal_gomp_action action, unsigned short kind, void* host, size_t bytes, int queue) {
  emulate((fundal_gomp_directive){action, 1, &host, &bytes, &kind, NULL, queue, 1, 0});
}

/* ---- OpenACC's data routines ------------------------------------------------------------------------------------- */

/* gfortran's descriptor of a contiguous array. */
typedef struct {
  void* data;
  ptrdiff_t offset;
  size_t element_bytes;
  int version;
  signed char rank;
  ptrdiff_t span;
  struct {
    ptrdiff_t stride, lower, upper;
  } axes[];
} descriptor;

static size_t bytes_of(const descriptor* array) {
  size_t bytes = array->element_bytes;
  for (int axis = 0; axis < array->rank; ++axis) {
    const ptrdiff_t extent = array->axes[axis].upper - array->axes[axis].lower + 1;
    bytes *= extent > 0 ? (size_t)extent : 0;
  }
  return bytes;
}

#define FORTRAN_FORMS(name, c_name)                                                                   \
  WEAK void name##_32_h_(void* host, const int32_t* bytes) { __wrap_##c_name(host, (size_t)*bytes); } \
  WEAK void name##_64_h_(void* host, const int64_t* bytes) { __wrap_##c_name(host, (size_t)*bytes); } \
  WEAK void name##_array_h_(const descriptor* array) { __wrap_##c_name(array->data, bytes_of(array)); }

#define ASYNC_FORMS(name, action, kind)                                          \
  WRAP_VOID(name, (void* host, size_t bytes, int queue), (host, bytes, queue)) { \
    as_directive(action, kind, host, bytes, queue);                              \
  }                                                                              \
  WEAK void name##_32_h_(void* host, const int32_t* bytes, const int* queue) {   \
    __wrap_##name(host, (size_t)*bytes, *queue);                                 \
  }                                                                              \
  WEAK void name##_64_h_(void* host, const int64_t* bytes, const int* queue) {   \
    __wrap_##name(host, (size_t)*bytes, *queue);                                 \
  }                                                                              \
  WEAK void name##_array_h_(const descriptor* array, const int* queue) {         \
    __wrap_##name(array->data, bytes_of(array), *queue);                         \
  }

#define ENTERING_ROUTINE(name, kind)                                          \
  WRAP(void*, acc_##name, (void* host, size_t bytes), (host, bytes)) {        \
    as_directive(FUNDAL_GOMP_ENTER, kind, host, bytes, FUNDAL_GOMP_NO_QUEUE); \
    return device_address(host, bytes);                                       \
  }                                                                           \
  FORTRAN_FORMS(acc_##name, acc_##name)                                       \
  FORTRAN_FORMS(acc_present_or_##name, acc_##name)                            \
  ASYNC_FORMS(acc_##name##_async, FUNDAL_GOMP_ENTER, kind)

#define DATA_ROUTINE(name, action, kind)                           \
  WRAP_VOID(name, (void* host, size_t bytes), (host, bytes)) {     \
    as_directive(action, kind, host, bytes, FUNDAL_GOMP_NO_QUEUE); \
  }                                                                \
  FORTRAN_FORMS(name, name)                                        \
  ASYNC_FORMS(name##_async, action, kind)

ENTERING_ROUTINE(copyin, COPYIN)
ENTERING_ROUTINE(create, CREATE)
DATA_ROUTINE(acc_copyout, FUNDAL_GOMP_EXIT, COPYOUT)
DATA_ROUTINE(acc_copyout_finalize, FUNDAL_GOMP_EXIT, FORCE | COPYOUT)
DATA_ROUTINE(acc_delete, FUNDAL_GOMP_EXIT, DELETE)
DATA_ROUTINE(acc_delete_finalize, FUNDAL_GOMP_EXIT, DELETE_FINALIZE)
DATA_ROUTINE(acc_update_device, FUNDAL_GOMP_UPDATE, FORCE | COPYIN)
DATA_ROUTINE(acc_update_self, FUNDAL_GOMP_UPDATE, FORCE | COPYOUT)

WRAP(int, acc_is_present, (void* host, size_t bytes), (host, bytes)) { return device_address(host, bytes) != NULL; }

WEAK int acc_is_present_32_h_(void* host, const int32_t* bytes) {
  return !!__wrap_acc_is_present(host, (size_t)*bytes);
}
WEAK int acc_is_present_64_h_(void* host, const int64_t* bytes) {
  return !!__wrap_acc_is_present(host, (size_t)*bytes);
}
WEAK int acc_is_present_array_h_(const descriptor* array) {
  return !!__wrap_acc_is_present(array->data, bytes_of(array));
}

WRAP(void*, acc_deviceptr, (void* host), (host)) { return device_address(host, 1); }

WRAP(void*, acc_hostptr, (void* device), (device)) {
  void* host = NULL;
  must(fundal_gomp_host_address(&host, device));
  return host;
}

WRAP_VOID(acc_map_data, (void* host, void* device, size_t bytes), (host, device, bytes)) {
  must(fundal_gomp_associate(host, device, bytes));
}

WRAP_VOID(acc_unmap_data, (void* host), (host)) { must(fundal_gomp_associate(host, NULL, 0)); }

WRAP_VOID(acc_attach_async, (void** pointer, int queue), (pointer, queue)) {
  as_directive(FUNDAL_GOMP_ENTER, ATTACH, (void*)pointer, 0, queue);
}

WRAP_VOID(acc_attach, (void** pointer), (pointer)) { emulated_acc_attach_async(pointer, FUNDAL_GOMP_NO_QUEUE); }

#define COPYING_ROUTINE(name)                                                                          \
  WRAP_VOID(name, (void* dst, void* src, size_t bytes), (dst, src, bytes)) {                           \
    must(fundal_gomp_copy(dst, src, bytes, FUNDAL_GOMP_NO_QUEUE));                                     \
  }                                                                                                    \
  WRAP_VOID(name##_async, (void* dst, void* src, size_t bytes, int queue), (dst, src, bytes, queue)) { \
    must(fundal_gomp_copy(dst, src, bytes, queue));                                                    \
  }

COPYING_ROUTINE(acc_memcpy_to_device)
COPYING_ROUTINE(acc_memcpy_from_device)
COPYING_ROUTINE(acc_memcpy_device)

/* ---- OpenACC's queues -------------------------------------------------------------------------------------------- */

WRAP_VOID(acc_wait, (int queue), (queue)) { must(fundal_gomp_wait(queue, FUNDAL_GOMP_NO_QUEUE)); }
WRAP_VOID(acc_wait_async, (int queue, int waiter), (queue, waiter)) { must(fundal_gomp_wait(queue, waiter)); }
WRAP_VOID(acc_wait_all, (void), ()) { emulated_acc_wait(FUNDAL_GOMP_EVERY_QUEUE); }
WRAP_VOID(acc_wait_all_async, (int waiter), (waiter)) { emulated_acc_wait_async(FUNDAL_GOMP_EVERY_QUEUE, waiter); }

WRAP(int, acc_async_test, (int queue), (queue)) {
  int done = 0;
  must(fundal_gomp_test(&done, queue));
  return done;
}

WRAP(int, acc_async_test_all, (void), ()) { return emulated_acc_async_test(FUNDAL_GOMP_EVERY_QUEUE); }

WEAK void acc_wait_h_(const int* queue) { __wrap_acc_wait(*queue); }
WEAK void acc_wait_async_h_(const int* queue, const int* waiter) { __wrap_acc_wait_async(*queue, *waiter); }
WEAK void acc_wait_all_h_(void) { __wrap_acc_wait_all(); }
WEAK void acc_wait_all_async_h_(const int* waiter) { __wrap_acc_wait_all_async(*waiter); }
WEAK int acc_async_test_h_(const int* queue) { return !!__wrap_acc_async_test(*queue); }
WEAK int acc_async_test_all_h_(void) { return !!__wrap_acc_async_test_all(); }

WRAP(void*, acc_get_cuda_stream, (int queue), (queue)) {
  if (queue < 0) return NULL;
  fundal_stream stream = NULL;
  void* native = NULL;
  must(fundal_stream_wrap_acc_queue(&stream, queue));
  must(fundal_stream_native(stream, &native));
  must(fundal_stream_destroy(stream));
  return native;
}

/* ---- OpenMP. On the emulated back end the host's device number is also the device's ------------------------------ */

WRAP(int, omp_target_is_present, (const void* host, int device), (host, device)) {
  (void)device;
  return host == NULL || device_address(host, 1) != NULL;
}

WRAP(void*, omp_get_mapped_ptr, (const void* host, int device), (host, device)) {
  (void)device;
  return device_address(host, 1);
}

WRAP(int, omp_target_associate_ptr, (const void* host, void* memory, size_t bytes, size_t offset, int device),
     (host, memory, bytes, offset, device)) {
  (void)device;
  char* const address = (char*)memory + offset;
  if (device_address(host, bytes) == address) return 0;
  return fundal_gomp_associate(host, address, bytes) == FUNDAL_SUCCESS ? 0 : EINVAL;
}

WRAP(int, omp_target_disassociate_ptr, (const void* host, int device), (host, device)) {
  (void)device;
  return fundal_gomp_associate(host, NULL, 0) == FUNDAL_SUCCESS ? 0 : EINVAL;
}

WRAP(int, omp_target_memcpy,
     (void* dst, const void* src, size_t bytes, size_t dst_offset, size_t src_offset, int dst_device, int src_device),
     (dst, src, bytes, dst_offset, src_offset, dst_device, src_device)) {
  (void)dst_device;
  (void)src_device;
  const fundal_status status =
      fundal_gomp_copy((char*)dst + dst_offset, (const char*)src + src_offset, bytes, FUNDAL_GOMP_NO_QUEUE);
  return status == FUNDAL_SUCCESS ? 0 : EINVAL;
}

/* The last dimension is the contiguous one. With two null pointers, it is asked how many it takes. */
WRAP(int, omp_target_memcpy_rect,
     (void* dst, const void* src, size_t element_bytes, int dims, const size_t* volume, const size_t* dst_offsets,
      const size_t* src_offsets, const size_t* dst_extents, const size_t* src_extents, int dst_device, int src_device),
     (dst, src, element_bytes, dims, volume, dst_offsets, src_offsets, dst_extents, src_extents, dst_device,
      src_device)) {
  if (dst == NULL && src == NULL) return INT_MAX;
  if (dst == NULL || src == NULL || dims < 1) return EINVAL;
  size_t dst_stride = element_bytes;
  size_t src_stride = element_bytes;
  for (int dim = 1; dim < dims; ++dim) {
    dst_stride *= dst_extents[dim];
    src_stride *= src_extents[dim];
  }
  char* const to = (char*)dst + dst_offsets[0] * dst_stride;
  const char* const from = (const char*)src + src_offsets[0] * src_stride;
  if (dims == 1) return emulated_omp_target_memcpy(to, from, volume[0] * element_bytes, 0, 0, dst_device, src_device);
  int status = 0;
  for (size_t k = 0; k < volume[0] && status == 0; ++k) {
    status = emulated_omp_target_memcpy_rect(to + k * dst_stride, from + k * src_stride, element_bytes, dims - 1,
                                             volume + 1, dst_offsets + 1, src_offsets + 1, dst_extents + 1,
                                             src_extents + 1, dst_device, src_device);
  }
  return status;
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
