#include "objects/twins.hpp"

namespace fundal {
namespace {

bool has_own_memory(const Twin& twin) { return address_of(twin.device_address) != twin.host.begin; }

View in_twin(const Twin& twin, View host) {
  host.data = twin.address_for(host.data);
  return host;
}

Twin twin_holding(Runtime& runtime, const View& host) {
  const std::optional<Twin> twin = runtime.table.twin_overlapping(span_of(host));
  if (twin && twin->host.contains(span_of(host))) return *twin;
  fail(FUNDAL_ERR_NOT_REGISTERED, "the array of shape {} at {} {}", shape_text(host), address_text(host.data),
       twin ? "reaches beyond its device twin" : "has no device twin");
}

}  // namespace

void create_twin(Runtime& runtime, const View& host, const void* element, int device) {
  validate(host, "array");
  require_contiguous(host);
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.device = device;
  const Request request = runtime.request(static_cast<std::size_t>(byte_count(host)), &options, Purpose::twin);
  if (is_empty(host)) return;
  const Span span = span_of(host);
  runtime.copier.require_host_memory(span, "array");

  const std::scoped_lock lock(runtime.twins_mutex);
  if (const std::optional<Twin> existing = runtime.table.twin_overlapping(span)) {
    if (!existing->host.contains(span)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT,
           "the {} bytes at {} overlap an array of {} bytes at {} that has a twin; was that deallocated with its twin "
           "still live?",
           span.size(), address_text(host.data), existing->host.size(), address_text(pointer_to(existing->host.begin)));
    }
    if (element != nullptr) runtime.copier.fill(in_twin(*existing, host), element, std::nullopt);
    return;
  }

  const bool on_host = runtime.backend.engine() == nullptr;
  const Twin twin{span, on_host ? pointer_to(span.begin) : runtime.allocator.allocate(request), request.place.device};
  Cleanup undo([&] {
    if (has_own_memory(twin)) runtime.allocator.free(twin.device_address, std::nullopt, Purpose::twin);
  });
  if (element != nullptr) runtime.copier.fill(in_twin(twin, host), element, std::nullopt);
  runtime.bridge.twin_added(twin);
  runtime.table.add_twin(twin);
  undo.cancel();
}

void destroy_twin(Runtime& runtime, const View& host) {
  validate(host, "array");
  if (is_empty(host)) return;
  const std::scoped_lock lock(runtime.twins_mutex);
  const Twin twin = twin_holding(runtime, host);
  if (twin.host != span_of(host) || !is_contiguous(host)) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the array of shape {} at {} is only a section of the one that has the twin",
         shape_text(host), address_text(host.data));
  }
  runtime.bridge.twin_leaving(twin);
  runtime.table.remove_twin(twin);
  if (has_own_memory(twin)) runtime.allocator.free(twin.device_address, std::nullopt, Purpose::twin);
}

void update_twin(Runtime& runtime, const View& host, Side twin_side, OptionalStream stream) {
  validate(host, "array");
  if (is_empty(host)) return;
  const View twin = in_twin(twin_holding(runtime, host), host);
  runtime.copier.copy(twin_side == Side::dst ? twin : host, twin_side == Side::dst ? host : twin, stream);
}

}  // namespace fundal
