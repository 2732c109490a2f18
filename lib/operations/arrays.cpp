#include "operations/arrays.hpp"

#include <array>
#include <numeric>
#include <utility>

namespace fundal {
namespace {

View shape_from_bounds(const View& array, const int64_t* lower, const int64_t* upper) {
  if (array.rank > 0 && (lower == nullptr || upper == nullptr)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the bounds are a null pointer");
  }
  std::array<int64_t, FUNDAL_MAX_RANK> extent{};
  for (std::size_t k = 0; k < static_cast<std::size_t>(std::clamp(array.rank, 0, FUNDAL_MAX_RANK)); ++k) {
    if (upper[k] < lower[k]) continue;
    // An extent too large to hold is too large to allocate.
    if (__builtin_sub_overflow(upper[k], lower[k], &extent[k]) || __builtin_add_overflow(extent[k], 1, &extent[k])) {
      extent[k] = INT64_MAX;
    }
  }
  return dense_view(nullptr, array.element_size, array.rank, extent.data());
}

// The block that the array is the whole of; otherwise why it is not one.
std::variant<Extent, std::string> whole_block(Runtime& runtime, const View& array) {
  const std::optional<Extent> extent = runtime.registry.overlapping(Span::at(array.data, 1));
  if (!extent || extent->address != array.data || extent->purpose != Purpose::array) {
    return runtime.allocator.explain(array.data);
  }
  if (is_contiguous(array) && byte_count(array) == extent->bytes) return *extent;
  const std::optional<Allocation> allocation = runtime.registry.containing(array.data);
  return text("the pointer, of shape {}, was not allocated by FUNDAL: it is a section or a stale alias of {}",
              shape_text(array), allocation ? describe(*allocation) : "an array");
}

// Refuses a misuse, warns of it or lets it pass, as the policy directs.
void judge(Runtime& runtime, Caller caller, bool refuse_under_warn, const Error& misuse, std::string_view outcome) {
  const RegistryPolicy policy = runtime.policy;
  if (policy == RegistryPolicy::off) return;
  if (policy == RegistryPolicy::error || refuse_under_warn) throw Error(misuse);
  log(LogLevel::warn, text("{}: {}; {}", printable(caller.name), misuse.what(), outcome));
}

void release(Runtime& runtime, View& array, OptionalStream stream) {
  runtime.allocator.free(std::exchange(array.data, nullptr), stream);
}

}  // namespace

void allocate_array(Runtime& runtime, View& array, const int64_t* lower, const int64_t* upper, const View* initial,
                    const fundal_alloc_options* options, Caller caller) {
  Request request = runtime.request(0, options);
  View fresh;
  try {
    fresh = shape_from_bounds(array, lower, upper);
    if (array.data != nullptr) validate(array, "old array");
    if (initial != nullptr) {
      validate(*initial, "source");
      View source = initial->rank == 0 ? dense_like(fresh, nullptr) : *initial;
      source.element_size = initial->element_size;
      match_shapes(fresh, source, ShapeRule::equal);
      // The fill or copy checks this too, but only after the old array has gone.
      if (initial->rank == 0) runtime.copier.require_host_memory(span_of(*initial), "init_value");
      if (!is_empty(*initial)) runtime.copier.locate_side(span_of(*initial), "source", false);
    }
  } catch (const Error& error) {
    throw with_label(error, request.label);
  }
  request.bytes = byte_count(fresh);

  if (array.data != nullptr) {
    const auto old = whole_block(runtime, array);
    if (const auto* const reason = std::get_if<std::string>(&old)) {
      judge(runtime, caller, false, Error(FUNDAL_ERR_NOT_REGISTERED, *reason), "it was left alone, and replaced");
      array.data = nullptr;
    }
  }
  // Freeing first lets an array that fills the device be replaced, but must wait if the new values come from it.
  const bool old_is_source = array.data != nullptr && initial != nullptr && span_of(*initial).overlaps(span_of(array));
  if (array.data != nullptr && !old_is_source) release(runtime, array, request.stream);

  fresh.data = runtime.allocator.allocate(request);
  Cleanup undo([&] { runtime.allocator.free(fresh.data, std::nullopt); });
  if (initial != nullptr && initial->rank == 0) runtime.copier.fill(fresh, initial->data, request.stream);
  if (initial != nullptr && initial->rank > 0) runtime.copier.copy(fresh, *initial, request.stream);
  undo.cancel();

  View old = std::exchange(array, fresh);
  if (old_is_source) release(runtime, old, request.stream);
}

void free_array(Runtime& runtime, View& array, int device, OptionalStream stream, Caller caller) {
  if (array.data == nullptr) return;
  validate(array, "array");
  const auto block = whole_block(runtime, array);
  if (const auto* const reason = std::get_if<std::string>(&block)) {
    judge(runtime, caller, caller.has_status, Error(FUNDAL_ERR_NOT_REGISTERED, *reason), "nothing was freed");
    array.data = nullptr;
    return;
  }
  if (device != FUNDAL_ALL_DEVICES && device != std::get<Extent>(block).place.device) {
    const std::optional<Allocation> allocation = runtime.registry.containing(array.data);
    const std::string misuse =
        text("dev_id={} is not the device of {}", device, allocation ? describe(*allocation) : "it");
    judge(runtime, caller, caller.has_status, Error(FUNDAL_ERR_DEV_ID_MISMATCH, misuse), "it was freed there");
  }
  release(runtime, array, stream);
}

void require_releasable(Runtime& runtime, const View& host) {
  validate(host, "array");
  if (is_empty(host)) return;
  const bool pinned = runtime.registry.overlapping(span_of(host)).has_value();
  if (!pinned && !runtime.table.twin_overlapping(span_of(host))) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the host array of shape {} would have to be reallocated, but {}", shape_text(host),
       pinned ? "is pinned; unpin it first" : "has a device twin; free that first");
}

View swapped(const View& view, std::span<const int> dimensions) {
  std::array<int, FUNDAL_MAX_RANK> order{};
  std::iota(order.begin(), order.end(), 1);
  const auto exists = [&](int dimension) { return dimension >= 1 && dimension <= view.rank; };
  if (view.rank == 2) {
    std::swap(order[0], order[1]);  // FUNDAL ignores ij here
  } else if (dimensions.size() == 2 && std::ranges::all_of(dimensions, exists)) {
    std::swap(order.at(static_cast<std::size_t>(dimensions[0] - 1)),
              order.at(static_cast<std::size_t>(dimensions[1] - 1)));
  } else {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "ij={} must name two of the dimensions 1 to {}",
         list_text(dimensions.first(std::min<std::size_t>(dimensions.size(), 32))), view.rank);
  }
  return permuted(view, std::span(order).first(static_cast<std::size_t>(view.rank)), 1);
}

}  // namespace fundal
