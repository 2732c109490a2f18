#include "api/guard.hpp"

using namespace fundal;

fundal_status fundal_view_dense(fundal_view* view, void* data, size_t element_size, int rank, const int64_t* extent) {
  return guarded(__func__, [&](Runtime&) { required(view, "view") = dense_view(data, element_size, rank, extent); });
}

fundal_status fundal_copy(const fundal_view* dst, const fundal_view* src, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.copier.copy(required(dst, "dst"), required(src, "src"), runtime.streams.find(stream));
  });
}

fundal_status fundal_memcpy(void* dst, const void* src, size_t bytes, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.copier.copy(byte_view(dst, bytes), byte_view(src, bytes), runtime.streams.find(stream));
  });
}

fundal_status fundal_permute(void* dst, const void* src, size_t element_size, int rank, const int64_t* extent,
                             const int* perm, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    const View target = byte_view(dst, 0);
    View source = byte_view(src, 0);
    try {
      source = dense_view(src, element_size, rank, extent);
      if (rank > 0) source = permuted(source, {&required(perm, "perm"), static_cast<std::size_t>(rank)}, 0);
    } catch (const Error& error) {
      runtime.locator.rethrow_with_labels(error, &target, &source);
    }
    runtime.copier.copy(dense_like(source, dst), source, runtime.streams.find(stream));
  });
}

fundal_status fundal_fill(const fundal_view* dst, const void* element, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.copier.fill(required(dst, "dst"), element, runtime.streams.find(stream));
  });
}

fundal_status fundal_convert(const fundal_view* dst, fundal_type dst_type, const fundal_view* src, fundal_type src_type,
                             fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.copier.copy(required(dst, "dst"), required(src, "src"), runtime.streams.find(stream),
                        {.dst_type = dst_type, .src_type = src_type});
  });
}
