#include "objects/heap.hpp"

#include "fundal_heap.h"

namespace fundal {
namespace {

Extent live_heap(Runtime& runtime, fundal_heap heap) {
  const std::optional<Extent> extent = runtime.registry.overlapping(Span::at(heap, 1));
  if (extent && extent->purpose == Purpose::heap && address_of(extent->address) == address_of(heap)) return *extent;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the heap {} has been destroyed, or was never created", address_text(heap));
}

fundal_heap_state read_state(Runtime& runtime, fundal_heap heap) {
  runtime.backend.sync_device(live_heap(runtime, heap).place.device);
  fundal_heap_state state{};
  runtime.copier.copy(byte_view(&state, sizeof state), byte_view(heap, sizeof state), std::nullopt);
  return state;
}

fundal_heap_state empty_state(int64_t granules) {
  fundal_heap_state state{};
  state.granules = granules;
  state.lengths_offset = int64_t{sizeof state} + ceil_div(granules, 64) * int64_t{sizeof(std::uint64_t)};
  state.data_offset = round_up(state.lengths_offset + granules * int64_t{sizeof(std::int32_t)}, kBlockAlignment);
  return state;
}

void clear(Runtime& runtime, fundal_heap heap, const fundal_heap_state& empty) {
  constexpr std::byte zero{0};
  runtime.copier.fill(byte_view(heap + 1, static_cast<std::size_t>(empty.data_offset) - sizeof empty), &zero,
                      std::nullopt);
  runtime.copier.copy(byte_view(heap, sizeof empty), byte_view(&empty, sizeof empty), std::nullopt);
}

}  // namespace

fundal_heap create_heap(Runtime& runtime, std::size_t bytes, const fundal_alloc_options* options) {
  Request request = runtime.request(bytes, options, Purpose::heap);
  const fundal_heap_state empty = empty_state(ceil_div(request.bytes, FUNDAL_HEAP_GRANULE));
  request.bytes = empty.data_offset + empty.granules * FUNDAL_HEAP_GRANULE;
  request.place.space = Space::device;
  request.stream.reset();

  auto* const heap = reinterpret_cast<fundal_heap>(runtime.allocator.allocate(request));
  Cleanup undo([&] { destroy_heap(runtime, heap); });
  clear(runtime, heap, empty);
  undo.cancel();
  return heap;
}

fundal_heap_stats heap_stats(Runtime& runtime, fundal_heap heap) {
  const fundal_heap_state state = read_state(runtime, heap);
  return {sizeof(fundal_heap_stats),
          state.granules * FUNDAL_HEAP_GRANULE,
          state.used * FUNDAL_HEAP_GRANULE,
          state.peak * FUNDAL_HEAP_GRANULE,
          state.failed_requests,
          state.bad_frees};
}

void reset_heap(Runtime& runtime, fundal_heap heap) {
  clear(runtime, heap, empty_state(read_state(runtime, heap).granules));
}

void destroy_heap(Runtime& runtime, fundal_heap heap) {
  runtime.allocator.free(live_heap(runtime, heap).address, std::nullopt, Purpose::heap);
}

}  // namespace fundal
