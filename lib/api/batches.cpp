#include "api/guard.hpp"
#include "operations/batch.hpp"

using namespace fundal;

fundal_status fundal_batch_create(fundal_batch* batch) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_batch& result = required(batch, "batch");
    result = runtime.batches.add(std::make_shared<Batch>(runtime.services));
  });
}

fundal_status fundal_batch_add(fundal_batch batch, const fundal_view* dst, const fundal_view* src) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.batches.get(batch)->add(required(dst, "dst"), FUNDAL_TYPE_OTHER, required(src, "src"), FUNDAL_TYPE_OTHER);
  });
}

fundal_status fundal_batch_add_converting(fundal_batch batch, const fundal_view* dst, fundal_type dst_type,
                                          const fundal_view* src, fundal_type src_type) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.batches.get(batch)->add(required(dst, "dst"), dst_type, required(src, "src"), src_type);
  });
}

fundal_status fundal_batch_run(fundal_batch batch, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.batches.get(batch)->run(runtime.streams.find(stream)); });
}

fundal_status fundal_batch_destroy(fundal_batch batch) {
  if (batch == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.batches.remove(batch); });
}
