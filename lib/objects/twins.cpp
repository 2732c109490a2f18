#include "objects/twins.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

View in_twin(const Twin& twin, View host) {
  host.data = twin.address_for(host.data);
  return host;
}

}  // namespace

Twin Twins::twin_holding(const View& host) {
  const std::optional<Twin> twin = table_.twin_overlapping(span_of(host));
  if (twin && twin->host.contains(span_of(host))) return *twin;
  fail(FUNDAL_ERR_NOT_REGISTERED, "the array of shape {} at {} {}", shape_text(host), address_text(host.data),
       twin ? "reaches beyond its device twin" : "has no device twin");
}

void Twins::create(const View& host, const void* element, Request request) {
  validate(host, "array");
  require_contiguous(host);
  request.bytes = byte_count(host);
  if (is_empty(host)) return;
  const Span span = span_of(host);
  locator_.require_host_memory(span, "array");

  const std::scoped_lock lock(mutex_);
  if (const std::optional<Twin> existing = table_.twin_overlapping(span)) {
    if (!existing->host.contains(span)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT,
           "the {} bytes at {} overlap an array of {} bytes at {} that has a twin; was that deallocated with its twin "
           "still live?",
           span.size(), address_text(host.data), existing->host.size(), address_text(pointer_to(existing->host.begin)));
    }
    if (element != nullptr) copier_.fill(in_twin(*existing, host), element, std::nullopt);
    return;
  }

  const bool on_host = !traits_.has_own_memory || observer_.loops_use_host_arrays(request.place.device);
  request.bytes += observer_.slack_for_twin(span);
  std::byte* const block = on_host ? nullptr : allocator_.allocate(request);
  const Twin twin{span, on_host ? pointer_to(span.begin) : observer_.place_twin(block, span), request.place.device,
                  block};
  Cleanup undo([&] {
    if (block != nullptr) allocator_.free(block, std::nullopt, Purpose::twin);
  });
  if (element != nullptr) copier_.fill(in_twin(twin, host), element, std::nullopt);
  observer_.twin_added(twin);
  table_.add_twin(twin);
  undo.cancel();
}

void Twins::destroy(const View& host) {
  validate(host, "array");
  if (is_empty(host)) return;
  const std::scoped_lock lock(mutex_);
  const Twin twin = twin_holding(host);
  if (twin.host != span_of(host) || !is_contiguous(host)) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the array of shape {} at {} is only a section of the one that has the twin",
         shape_text(host), address_text(host.data));
  }
  observer_.twin_leaving(twin);
  table_.remove_twin(twin);
  if (twin.block != nullptr) allocator_.free(twin.block, std::nullopt, Purpose::twin);
}

void Twins::update(const View& host, Side twin_side, OptionalStream stream) {
  validate(host, "array");
  if (is_empty(host)) return;
  const View twin = in_twin(twin_holding(host), host);
  copier_.copy(twin_side == Side::dst ? twin : host, twin_side == Side::dst ? host : twin, stream);
}

View Twins::device_copy(const View& array, int device) {
  if (const std::optional<View> copy = find_device_copy(array, device)) return *copy;
  fail(FUNDAL_ERR_NOT_REGISTERED,
       "the array of shape {} at {} has no device twin, and OpenMP or OpenACC has not mapped it", shape_text(array),
       address_text(array.data));
}

View Twins::device_copy_or_itself(const View& array, int device) {
  return find_device_copy(array, device).value_or(array);
}

std::optional<View> Twins::find_device_copy(const View& array, int device) {
  validate(array, "array");
  if (is_empty(array) || !traits_.has_own_memory) return array;
  const Span span = span_of(array);
  if (table_.twin_overlapping(span)) return in_twin(twin_holding(array), array);
  if (locator_.locate(span, "array").endpoint.place.on_gpu()) return array;

  std::byte* const first = observer_.mapped_address(device, pointer_to(span.begin));
  if (first == nullptr) return std::nullopt;
  if (observer_.mapped_address(device, pointer_to(span.end - 1)) == first + (span.size() - 1)) {
    return in_twin({span, first, device}, array);
  }
  fail(FUNDAL_ERR_NOT_REGISTERED, "OpenMP or OpenACC has mapped only a part of the array of shape {} at {}",
       shape_text(array), address_text(array.data));
}

}  // namespace fundal
