#include "objects/heap.hpp"

#include "base/text.hpp"
#include "fundal_heap.h"

namespace fundal {
namespace {

fundal_heap_state empty_state(int64_t granules) {
  fundal_heap_state state{};
  state.granules = granules;
  state.lengths_offset = int64_t{sizeof state} + ceil_div(granules, 64) * int64_t{sizeof(std::uint64_t)};
  const int64_t lengths_end = state.lengths_offset + granules * int64_t{sizeof(std::int32_t)};
  state.data_offset = round_up(lengths_end + FUNDAL_HEAP_CLASSES_ * int64_t{sizeof(int64_t)}, kBlockAlignment);
  return state;
}

}  // namespace

LiveRange Heaps::live_heap(fundal_heap heap) {
  const std::optional<LiveRange> range = registry_.beginning_at(heap, Purpose::heap);
  if (range) return *range;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the heap {} has been destroyed, or was never created", address_text(heap));
}

fundal_heap_state Heaps::read_state(fundal_heap heap) {
  waits_.for_device(live_heap(heap).place.device);
  fundal_heap_state state{};
  copier_.copy(byte_view(&state, sizeof state), byte_view(heap, sizeof state), std::nullopt);
  return state;
}

void Heaps::clear(fundal_heap heap, const fundal_heap_state& empty) {
  constexpr std::byte zero{0};
  copier_.fill(byte_view(heap + 1, static_cast<std::size_t>(empty.data_offset) - sizeof empty), &zero, std::nullopt);
  copier_.copy(byte_view(heap, sizeof empty), byte_view(&empty, sizeof empty), std::nullopt);
}

fundal_heap Heaps::create(Request request) {
  const fundal_heap_state empty = empty_state(ceil_div(request.bytes, FUNDAL_HEAP_GRANULE));
  request.bytes = empty.data_offset + empty.granules * FUNDAL_HEAP_GRANULE;
  request.place.space = Space::device;
  request.stream.reset();

  auto* const heap = reinterpret_cast<fundal_heap>(allocator_.allocate(request));
  Cleanup undo([&] { destroy(heap); });
  clear(heap, empty);
  undo.cancel();
  return heap;
}

fundal_heap_stats Heaps::stats(fundal_heap heap) {
  const fundal_heap_state state = read_state(heap);
  return {sizeof(fundal_heap_stats),
          state.granules * FUNDAL_HEAP_GRANULE,
          state.used * FUNDAL_HEAP_GRANULE,
          state.peak * FUNDAL_HEAP_GRANULE,
          state.failed_requests,
          state.bad_frees};
}

void Heaps::reset(fundal_heap heap) { clear(heap, empty_state(read_state(heap).granules)); }

void Heaps::destroy(fundal_heap heap) { allocator_.free(live_heap(heap).address, std::nullopt, Purpose::heap); }

}  // namespace fundal
