#include "api/guard.hpp"
#include "operations/index.hpp"

using namespace fundal;

fundal_status fundal_index_create(fundal_index* index, const fundal_view* positions, int first) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_index& result = required(index, "index");
    result = runtime.indices.add(std::make_shared<Index>(runtime.copier, required(positions, "positions"), first));
  });
}

fundal_status fundal_index_destroy(fundal_index index) {
  if (index == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.indices.remove(index); });
}

namespace {

std::shared_ptr<Index> index_for(Runtime& runtime, fundal_index index, const View* dst, const View* src) {
  try {
    return runtime.indices.get(index);
  } catch (const Error& error) {
    runtime.locator.rethrow_with_labels(error, dst, src);
  }
}

}  // namespace

fundal_status fundal_gather(const fundal_view* dst, const fundal_view* src, fundal_index index, int axis,
                            fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.gatherer.gather(required(dst, "dst"), required(src, "src"), *index_for(runtime, index, dst, src), axis,
                            runtime.streams.find(stream));
  });
}

fundal_status fundal_scatter(const fundal_view* dst, const fundal_view* src, fundal_index index, int axis, int op,
                             fundal_type type, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.gatherer.scatter(required(dst, "dst"), required(src, "src"), *index_for(runtime, index, dst, src), axis, op,
                             type, runtime.streams.find(stream));
  });
}
