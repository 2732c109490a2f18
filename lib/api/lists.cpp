#include "api/guard.hpp"
#include "operations/gather.hpp"
#include "operations/index.hpp"

using namespace fundal;

fundal_status fundal_index_create(fundal_index* index, const fundal_view* positions, int first) {
  return submitted(__func__, nullptr, [&](Runtime& runtime, Submission& call) {
    fundal_index& result = required(index, "index");
    result = runtime.indices.add(Index::of_positions(call, required(positions, "positions"), first));
  });
}

fundal_status fundal_index_select(fundal_index* index, int64_t* count, const fundal_view* mask, fundal_stream stream) {
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    fundal_index& result = required(index, "index");
    const std::shared_ptr<Index> list = Index::of_mask(call, required(mask, "mask"));
    result = runtime.indices.add(list);
    if (count != nullptr) *count = list->size();
  });
}

fundal_status fundal_index_destroy(fundal_index index) {
  if (index == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.indices.remove(index); });
}

fundal_status fundal_gather(const fundal_view* dst, const fundal_view* src, fundal_index index, int axis,
                            fundal_stream stream) {
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    const Operand to = call.destination(required(dst, "dst"), FUNDAL_TYPE_OTHER, "destination");
    const Operand from = call.source(required(src, "src"), FUNDAL_TYPE_OTHER, "source");
    gather(call, to, from, {*runtime.indices.get(index), axis});
  });
}

fundal_status fundal_scatter(const fundal_view* dst, const fundal_view* src, fundal_index index, int axis, int op,
                             fundal_type type, fundal_stream stream) {
  const fundal_type combined_type = op == FUNDAL_OP_REPLACE ? FUNDAL_TYPE_OTHER : type;
  return submitted(__func__, stream, [&](Runtime& runtime, Submission& call) {
    const Operand to = call.destination(required(dst, "dst"), combined_type, "destination");
    const Operand from = call.source(required(src, "src"), combined_type, "source");
    scatter(call, to, from, {*runtime.indices.get(index), axis}, op);
  });
}
