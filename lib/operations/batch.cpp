#include "operations/batch.hpp"

#include "base/text.hpp"
#include "operations/copier.hpp"

namespace fundal {

void Batch::add(const View& dst, fundal_type dst_type, const View& src, fundal_type src_type) {
  Submission::run(services_, std::nullopt, [&](Submission& call) {
    Move move{{call.destination(dst, dst_type, "destination")}, {call.source(src, src_type, "source")}};
    move.conversion = match_sides(move.dst, move.src, ShapeRule::packing);
    if (!is_empty(move.dst.view)) add(move);
  });
}

void Batch::add(const Move& move) {
  const std::scoped_lock lock(mutex_);
  require_reachable(move.dst, "destination");
  require_reachable(move.src, "source");
  if (move.ends().on_two_devices()) fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the two sides are on different devices");
  require_independent(move);

  program_.add(move);
  ++count_;
  accesses_.note_write(move.dst, {1, count_});
  accesses_.note_read(move.src, {1, count_});
  if (move.ends().any_in(Space::device)) device_ = natural_device(move.ends());
  for (const Operand* side : {&move.dst, &move.src}) {
    dependencies_.add(*side);
    const bool may_get_twin = side->allocation && side->place().space == Space::pinned && !side->is_device_copy;
    if (may_get_twin) pinned_arrays_.try_emplace(side->allocation->serial, *side);
  }
}

void Batch::run(OptionalStream stream) {
  const std::scoped_lock lock(mutex_);
  Submission::run(services_, stream, [&](Submission& call) {
    call.use(dependencies_, "it was added");
    require_no_new_twins();
    if (program_.is_empty()) return;
    if (!device_) device_ = services_.executor.device_for({}, stream);
    const Endpoint home{{Space::device, *device_}};
    services_.executor.in_order({home, home}, stream, [&](Queue queue) { program_.enqueue(queue, {}); });
  });
}

// The host back end could copy any memory, but a program should not find out on its first GPU that it may not.
void Batch::require_reachable(const Operand& operand, const char* role) const {
  const Place place = operand.place();
  if (place.space == Space::pageable && !operand.is_device_copy) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the {} is ordinary host memory; a batch keeps addresses, so it takes only device or pinned memory", role);
  }
  if (place.space == Space::device && device_ && *device_ != place.device) {
    fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the {} is on device {} and the batch on device {}", role, place.device, *device_);
  }
}

void Batch::require_independent(const Move& move) const {
  if (span_of(move.dst.view).overlaps(span_of(move.src.view))) {
    const StridedCopy copy = simplified(move.dst.view, move.src.view, move.conversion);
    if (overlap(copy, Side::dst, copy, Side::src) != Overlap::no) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the two sides overlap, which a batch cannot do in one launch");
    }
  }
  for (const Accesses::Mark other :
       {accesses_.last_write(move.dst), accesses_.last_read(move.dst), accesses_.last_write(move.src)}) {
    if (other.level == 0) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "this copy and copy {} of the batch run at the same time, and one writes what the other uses", other.number);
  }
}

void Batch::require_no_new_twins() const {
  for (const auto& [serial, array] : pinned_arrays_) {
    const std::optional<Operand> copy = device_copy_of(services_, array, "array");
    if (!copy || copy->view.data == array.view.data) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} has been given a device copy since it was added; make the batch again",
         services_.registry.describe_at(array.view.data));
  }
}

}  // namespace fundal
