#include "operations/locator.hpp"

#include "base/text.hpp"

namespace fundal {

Location Locator::locate(Span span, const char* role) {
  const std::optional<LiveRange> range = registry_.overlapping(span);
  if (range && range->span().contains(span)) return {{range->place}, range};
  if (range && range->purpose == Purpose::pin) return {{{}, true}, std::nullopt};

  if (const auto allocation = range ? registry_.containing(range->address) : std::nullopt) {
    const int64_t first = span.begin - address_of(allocation->address);
    fail(FUNDAL_ERR_NOT_REGISTERED, "the {} covers bytes {} to {} of {}, and so is out of bounds", role, first,
         first + span.size() - 1, describe(*allocation));
  }
  for (const int64_t address : {span.begin, span.end - 1}) {
    if (pools_.slab_place(address)) {
      fail(FUNDAL_ERR_NOT_REGISTERED, "the {} {}", role, allocator_.explain(pointer_to(address)));
    }
  }
  return {locate_foreign(span, role), std::nullopt};
}

void Locator::require_host_memory(Span span, const char* role) {
  if (backend_.traits().has_own_memory && locate(span, role).endpoint.place.space == Space::device) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} at {} is device memory, but must be on the host", role,
         address_text(pointer_to(span.begin)));
  }
}

void Locator::rethrow_with_labels(const Error& error, const View* dst, const View* src) {
  std::string message = error.what();
  for (const auto& [role, view] : {std::pair("destination", dst), std::pair("source", src)}) {
    const auto allocation = view != nullptr ? registry_.containing(view->data) : std::nullopt;
    if (allocation) message += text("; the {} is in {}", role, describe(*allocation));
  }
  throw Error(error.status(), message);
}

Location Locator::locate_side(Span span, const char* role, bool must_be_on_device) {
  const Location location = locate(span, role);
  if (location.allocation && location.allocation->purpose != Purpose::pin) return location;

  const bool can_tell = backend_.traits().has_own_memory;
  const bool on_gpu = location.endpoint.place.on_gpu();
  if (must_be_on_device && can_tell && !on_gpu) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the {} at {} is host memory, not allocated by FUNDAL; it must be on the device",
         role, address_text(pointer_to(span.begin)));
  }
  if ((on_gpu || must_be_on_device) && policy_ == RegistryPolicy::error) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the {} at {} was not allocated by FUNDAL, and the registry policy is error", role,
         address_text(pointer_to(span.begin)));
  }
  return location;
}

// We do not know where someone else's device memory ends, but both ends of the range must be of one kind.
Endpoint Locator::locate_foreign(Span span, const char* role) {
  constexpr Endpoint kPartlyPinned{{}, true};
  const Region first = backend_.locate(pointer_to(span.begin));
  if (first.place.space == Space::pinned && first.span.size() > 0) {
    return first.span.contains(span) ? Endpoint{first.place} : kPartlyPinned;
  }
  const bool on_one_page = span.begin / kCpuPageBytes == (span.end - 1) / kCpuPageBytes;
  if (first.place.space == Space::pageable && on_one_page) return {};

  const Place last = backend_.locate(pointer_to(span.end - 1)).place;
  if (first.place.space == last.space && first.place.device == last.device) {
    if (last.on_gpu()) waits_.note_use(last.device);
    return {last};
  }
  if (!first.place.on_gpu()) return kPartlyPinned;
  fail(FUNDAL_ERR_NOT_REGISTERED, "the {} of {} bytes at {} runs past the end of its device memory", role, span.size(),
       address_text(pointer_to(span.begin)));
}

std::string Locator::label_of(const View& view) {
  const std::optional<Allocation> allocation = registry_.containing(view.data);
  return allocation ? allocation->label : "";
}

}  // namespace fundal
