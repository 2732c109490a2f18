#include "operations/copier.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

// The host back end cannot tell someone else's device memory from the host's, but it knows its own on the wrong side.
void refuse_swapped_sides(const Operand& device_side, const Operand& host_side) {
  if (device_side.place().on_gpu() || host_side.place().space != Space::device || is_empty(device_side.view)) return;
  if (device_side.allocation && device_side.allocation->purpose != Purpose::pin) return;
  fail(FUNDAL_ERR_NOT_REGISTERED,
       "the side that must be on the device is host memory, not allocated by FUNDAL, and the other is device memory; "
       "the destination comes first");
}

}  // namespace

Conversion match_sides(Operand& dst, Operand& src, ShapeRule shapes) {
  const Conversion conversion = conversion_between(dst.view, dst.type, src.view, src.type);
  if (conversion == Conversion::none) require_same_element_size(dst.view, src.view);
  match_shapes(dst.view, src.view, shapes);
  return conversion;
}

void Copier::copy(const View& dst, const View& src, OptionalStream stream, CopyRules rules) {
  const auto meaning = [](bool on_device) { return on_device ? Meaning::device_memory : Meaning::as_named; };
  Submission::run(services_, stream, [&](Submission& call) {
    Operand to = call.destination(dst, rules.dst_type, "destination", meaning(rules.dst_on_device));
    Operand from = call.source(src, rules.src_type, "source", meaning(rules.src_on_device));
    if (rules.dst_on_device) refuse_swapped_sides(to, from);
    if (rules.src_on_device) refuse_swapped_sides(from, to);
    const bool may_be_twins = !rules.dst_on_device && !rules.src_on_device && from.place().space != Space::device;
    if (may_be_twins && device_copy_of(services_, to, "destination") && device_copy_of(services_, from, "source")) {
      to = call.destination(dst, rules.dst_type, "destination");
      from = call.source(src, rules.src_type, "source");
    }
    const Conversion conversion = match_sides(to, from, rules.shapes);
    call.copy(to, from, conversion);
  });
}

void Copier::fill(const View& dst, const void* element, OptionalStream stream) {
  Submission::run(services_, stream, [&](Submission& call) {
    const Operand target = call.destination(dst, FUNDAL_TYPE_OTHER, "destination");
    if (element == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "element is a null pointer");
    services_.locator.require_host_memory(Span::at(element, element_size(dst)), "element");
    call.fill(target, {static_cast<const std::byte*>(element), dst.element_size});
  });
}

}  // namespace fundal
