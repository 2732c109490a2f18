#include "operations/copier.hpp"

#include <array>

#include "base/text.hpp"
#include "views/overlap.hpp"

namespace fundal {
namespace {

std::string_view name_of(Space space) {
  constexpr std::array names{"device", "pinned", "managed", "pageable"};
  return names.at(static_cast<std::size_t>(space));
}

}  // namespace

template <class Action>
void Copier::execute(const char* event, const View& dst, const View* src, Endpoints ends, OptionalStream stream,
                     Action action) {
  const auto start = trace_ != nullptr ? Trace::Clock::now() : Trace::Clock::time_point{};
  try {
    action();
  } catch (const Error& error) {
    const bool from_backend = error.status() == FUNDAL_ERR_BACKEND;
    rethrow_with_labels(from_backend ? Error(FUNDAL_ERR_MEMCPY_FAILED, error.what()) : error, &dst, src);
  }
  if (trace_ == nullptr) return;

  const int64_t bytes = byte_count(src != nullptr ? *src : dst);
  const double nanoseconds = std::chrono::duration<double, std::nano>(Trace::Clock::now() - start).count();
  const bool finished = !stream || ends.any_in(Space::pageable);
  const Trace::Field rate = finished ? Trace::Field{"GB/s", static_cast<double>(bytes) / std::max(nanoseconds, 1.0)}
                                     : Trace::Field{"queued", std::string_view("on a stream")};
  trace_->slice(event, start,
                {{"bytes", bytes},
                 rate,
                 {"to", name_of(ends.dst.place.space)},
                 {"from", src != nullptr ? name_of(ends.src.place.space) : "a value"},
                 {"destination", label_of(dst)},
                 {"source", src != nullptr ? label_of(*src) : ""}});
}

void Copier::copy(const View& dst, const View& src, OptionalStream stream, CopyRules rules) {
  const std::optional<CheckedCopy> checked = check(dst, src, rules);
  if (!checked) return;
  execute("copy", dst, &src, checked->ends(), stream, [&] { executor_.copy(checked->copy, checked->ends(), stream); });
}

void Copier::fill(const View& dst, const void* element, OptionalStream stream) {
  validate(dst, "destination");
  if (element == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "element is a null pointer");
  if (is_empty(dst)) return;
  const StridedCopy target = simplified(dst, dst);
  try {
    require_distinct_destination(target);
  } catch (const Error& error) {
    rethrow_with_labels(error, &dst, nullptr);
  }
  const Endpoint end = locate_side(target.span(Side::dst), "destination", false).endpoint;
  require_host_memory(Span::at(element, element_size(dst)), "element");
  execute("fill", dst, nullptr, {end, end}, stream,
          [&] { executor_.fill(target, end, {static_cast<const std::byte*>(element), dst.element_size}, stream); });
}

std::optional<CheckedCopy> Copier::check(View dst, View src, CopyRules rules) {
  std::optional<CheckedCopy> checked;
  try {
    validate(dst, "destination");
    validate(src, "source");
    match_shapes(dst, src, rules.shapes);
    if (is_empty(dst)) return checked;
    checked.emplace(CheckedCopy{simplified(dst, src), {}, {}});
    require_distinct_destination(checked->copy);
  } catch (const Error& error) {
    rethrow_with_labels(error, &dst, &src);
  }
  checked->dst = locate_side(checked->copy.span(Side::dst), "destination", rules.dst_on_device);
  checked->src = locate_side(checked->copy.span(Side::src), "source", rules.src_on_device);
  return checked;
}

Location Copier::locate(Span span, const char* role) {
  const std::optional<Extent> extent = registry_.overlapping(span);
  if (extent && extent->span().contains(span)) return {{extent->place}, extent};
  if (extent && extent->purpose == Purpose::pin) return {{{}, true}, std::nullopt};

  if (const auto allocation = extent ? registry_.containing(extent->address) : std::nullopt) {
    const int64_t first = span.begin - address_of(allocation->address);
    fail(FUNDAL_ERR_NOT_REGISTERED, "the {} covers bytes {} to {} of {}, and so leaves it", role, first,
         first + span.size() - 1, describe(*allocation));
  }
  for (const int64_t address : {span.begin, span.end - 1}) {
    if (pools_.slab_place(address)) {
      fail(FUNDAL_ERR_NOT_REGISTERED, "the {} {}", role, allocator_.explain(pointer_to(address)));
    }
  }
  return {locate_foreign(span, role), std::nullopt};
}

void Copier::require_host_memory(Span span, const char* role) {
  if (backend_.engine() != nullptr && locate(span, role).endpoint.place.space == Space::device) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} at {} is device memory, but must be on the host", role,
         address_text(pointer_to(span.begin)));
  }
}

void Copier::rethrow_with_labels(const Error& error, const View* dst, const View* src) {
  std::string message = error.what();
  for (const auto& [role, view] : {std::pair("destination", dst), std::pair("source", src)}) {
    const auto allocation = view != nullptr ? registry_.containing(view->data) : std::nullopt;
    if (allocation) message += text("; the {} is in {}", role, describe(*allocation));
  }
  throw Error(error.status(), message);
}

Location Copier::locate_side(Span span, const char* role, bool must_be_on_device) {
  const Location location = locate(span, role);
  if (location.allocation && location.allocation->purpose != Purpose::pin) return location;

  const bool can_tell = backend_.engine() != nullptr;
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

// We do not know where someone else's allocation ends, but both ends of the range must be the same kind of memory.
Endpoint Copier::locate_foreign(Span span, const char* role) {
  const Place first = backend_.locate(pointer_to(span.begin));
  if (first.space == Space::pageable) return {};
  const Place last = backend_.locate(pointer_to(span.end - 1));
  if (first.space == last.space && first.device == last.device) {
    if (first.on_gpu()) pools_.note_use(first.device);
    return {first};
  }
  if (first.space == Space::pinned) return {{}, true};
  fail(FUNDAL_ERR_NOT_REGISTERED, "the {} of {} bytes at {} runs past the end of its device memory", role, span.size(),
       address_text(pointer_to(span.begin)));
}

std::string Copier::label_of(const View& view) {
  const std::optional<Allocation> allocation = registry_.containing(view.data);
  return allocation ? allocation->label : "";
}

}  // namespace fundal
