#include "operations/arrays.hpp"

#include <array>
#include <utility>

#include "base/text.hpp"

namespace fundal {

std::variant<LiveRange, std::string> Arrays::whole_block(const View& array) {
  const std::optional<LiveRange> range = registry_.beginning_at(array.data, Purpose::array);
  if (!range) return allocator_.explain(array.data);
  if (is_contiguous(array) && byte_count(array) == range->bytes) return *range;
  return text("the pointer, of shape {}, was not allocated by FUNDAL: it is a section or a stale alias of {}",
              shape_text(array), registry_.describe_at(array.data));
}

// Refuses a misuse, warns of it or lets it pass, as the policy directs.
void Arrays::judge(Caller caller, bool refuse_under_warn, const Error& misuse, std::string_view outcome) {
  const RegistryPolicy policy = policy_;
  if (policy == RegistryPolicy::off) return;
  if (policy == RegistryPolicy::error || refuse_under_warn) throw Error(misuse);
  log(LogLevel::warn, text("{}: {}; {}", printable(caller.name), misuse.what(), outcome));
}

// Forgets the block once it has been freed, which a report of corruption does not prevent.
void Arrays::release(void*& block, OptionalStream stream) {
  try {
    allocator_.free(block, stream);
  } catch (const Error& error) {
    if (error.status() == FUNDAL_ERR_CORRUPTED) block = nullptr;
    throw;
  }
  block = nullptr;
}

void Arrays::replace(View& array, Request request, const View* initial, bool old_is_source) {
  if (request.stream) require_uncaptured(*request.stream, "allocating");
  const std::optional<Allocation> former = array.data != nullptr ? registry_.containing(array.data) : std::nullopt;
  if (former && request.label.empty()) request.label = former->label;
  if (former && !request.names_space) request.place.space = former->place.space;

  // Freeing first lets an array that fills the device be replaced, but must wait if the new values come from it.
  if (array.data != nullptr && !old_is_source) release(array.data, request.stream);

  View fresh = array;
  fresh.data = allocator_.allocate(request);
  Cleanup undo([&] { allocator_.free(fresh.data, std::nullopt); });
  if (initial != nullptr && initial->rank == 0) copier_.fill(fresh, initial->data, request.stream);
  if (initial != nullptr && initial->rank > 0) copier_.copy(fresh, *initial, request.stream);
  undo.cancel();

  void* old = std::exchange(array.data, fresh.data);
  if (old_is_source) release(old, request.stream);
}

void Arrays::allocate(View& array, const int64_t* lower, const int64_t* upper, const View* initial, Request request,
                      Caller caller) {
  View fresh;
  try {
    fresh = shape_from_bounds(array, lower, upper);
    if (array.data != nullptr) validate(array, "old array");
    if (initial != nullptr) {
      validate(*initial, "source");
      View source = initial->rank == 0 ? dense_like(fresh, nullptr) : *initial;
      require_same_element_size(fresh, *initial);
      match_shapes(fresh, source, ShapeRule::equal);
      // The fill or copy checks this too, but only after the old array has gone.
      if (initial->rank == 0) locator_.require_host_memory(span_of(*initial), "init_value");
      if (!is_empty(*initial)) locator_.locate_side(span_of(*initial), "source", false);
    }
  } catch (const Error& error) {
    throw with_label(error, request.label);
  }
  request.bytes = byte_count(fresh);

  if (array.data != nullptr) {
    const auto old = whole_block(array);
    if (const auto* const reason = std::get_if<std::string>(&old)) {
      judge(caller, false, Error(FUNDAL_ERR_NOT_REGISTERED, *reason), "it was left alone, and replaced");
      array.data = nullptr;
    }
  }
  const bool old_is_source = array.data != nullptr && initial != nullptr && span_of(*initial).overlaps(span_of(array));
  fresh.data = array.data;
  const Cleanup hand_over([&] {
    if (fresh.data != array.data) array = fresh;
  });
  replace(fresh, request, initial, old_is_source);
  array = fresh;
  remember_lower_bounds(array, lower);
}

void Arrays::remember_lower_bounds(const View& array, const int64_t* lower) {
  if (!is_empty(array)) return;
  const int64_t serial = registry_.containing(array.data).value().serial;
  const std::scoped_lock lock(empty_arrays_mutex_);
  EmptyArray& entry = empty_arrays_[array.data] = {serial, {}};
  std::copy_n(lower, array.rank, entry.lower.begin());
}

void Arrays::recall_lower_bounds(const View& array, int64_t* lower) {
  validate(array, "array");
  const std::optional<Allocation> block = registry_.containing(array.data);
  const std::scoped_lock lock(empty_arrays_mutex_);
  const auto found = empty_arrays_.find(array.data);
  if (!block || found == empty_arrays_.end() || found->second.serial != block->serial) return;
  for (int k = 0; k < array.rank; ++k) {
    if (array.extent[k] == 0) lower[k] = found->second.lower.at(static_cast<std::size_t>(k));
  }
}

void Arrays::free(View& array, int device, OptionalStream stream, Caller caller) {
  if (array.data == nullptr) return;
  validate(array, "array");
  const auto block = whole_block(array);
  if (const auto* const reason = std::get_if<std::string>(&block)) {
    judge(caller, caller.has_status, Error(FUNDAL_ERR_NOT_REGISTERED, *reason), "nothing was freed");
    array.data = nullptr;
    return;
  }
  if (device != FUNDAL_ALL_DEVICES && device != std::get<LiveRange>(block).place.device) {
    const std::string misuse = text("dev_id={} is not the device of {}", device, registry_.describe_at(array.data));
    judge(caller, caller.has_status, Error(FUNDAL_ERR_DEV_ID_MISMATCH, misuse), "it was freed there");
  }
  release(array.data, stream);
}

void Arrays::require_releasable(const View& host) {
  validate(host, "array");
  if (is_empty(host)) return;
  const bool pinned = registry_.overlapping(span_of(host)).has_value();
  if (!pinned && !table_.twin_overlapping(span_of(host))) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the host array of shape {} would have to be reallocated, but {}", shape_text(host),
       pinned ? "is pinned; unpin it first" : "has a device twin; free that first");
}

}  // namespace fundal
