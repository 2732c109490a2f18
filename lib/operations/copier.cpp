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
    locator_.rethrow_with_labels(from_backend ? Error(FUNDAL_ERR_MEMCPY_FAILED, error.what()) : error, &dst, src);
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
                 {"destination", locator_.label_of(dst)},
                 {"source", src != nullptr ? locator_.label_of(*src) : ""}});
}

void Copier::copy(const View& dst, const View& src, OptionalStream stream, CopyRules rules) {
  const std::optional<CheckedCopy> checked = check(dst, src, rules);
  if (!checked) return;
  execute("copy", dst, &src, checked->ends(), stream, [&] { executor_.copy(checked->copy, checked->ends(), stream); });
  graphs_.note_use(stream, checked->dst);
  graphs_.note_use(stream, checked->src);
}

void Copier::fill(const View& dst, const void* element, OptionalStream stream) {
  validate(dst, "destination");
  if (element == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "element is a null pointer");
  if (is_empty(dst)) return;
  const StridedCopy target = simplified(dst, dst);
  try {
    require_distinct_destination(target);
  } catch (const Error& error) {
    locator_.rethrow_with_labels(error, &dst, nullptr);
  }
  const Location location = locator_.locate_side(target.span(Side::dst), "destination", false);
  const Endpoint end = location.endpoint;
  locator_.require_host_memory(Span::at(element, element_size(dst)), "element");
  execute("fill", dst, nullptr, {end, end}, stream,
          [&] { executor_.fill(target, end, {static_cast<const std::byte*>(element), dst.element_size}, stream); });
  graphs_.note_use(stream, location);
}

std::optional<CheckedCopy> Copier::check(View dst, View src, CopyRules rules) {
  std::optional<CheckedCopy> checked;
  try {
    validate(dst, "destination");
    validate(src, "source");
    const Conversion conversion = conversion_between(dst, rules.dst_type, src, rules.src_type);
    if (conversion == Conversion::none) require_same_element_size(dst, src);
    match_shapes(dst, src, rules.shapes);
    if (is_empty(dst)) return checked;
    checked.emplace(CheckedCopy{simplified(dst, src, conversion), {}, {}});
    require_distinct_destination(checked->copy);
  } catch (const Error& error) {
    locator_.rethrow_with_labels(error, &dst, &src);
  }
  checked->dst = locator_.locate_side(checked->copy.span(Side::dst), "destination", rules.dst_on_device);
  checked->src = locator_.locate_side(checked->copy.span(Side::src), "source", rules.src_on_device);
  return checked;
}

}  // namespace fundal
