#include "operations/batch.hpp"

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "views/overlap.hpp"

namespace fundal {
namespace {

// Comparing every pair would make a long batch quadratic to build, so that is left to FUNDAL_CHECK.
constexpr std::size_t kMostCompared = 256;

// The batch kernel cannot transpose at full speed, nor use the vendor's copy. From these sizes on, that costs more than
// a launch does.
bool deserves_own_launch(const StridedCopy& copy) {
  const bool transposes =
      copy.run < kGpuSectorBytes && !copy.axes.empty() && fastest_first(copy.axes, Side::src)[0] != 0;
  return copy.bytes() >= (transposes ? 2 * MiB : 32 * MiB);
}

}  // namespace

void Batch::add(const View& dst, fundal_type dst_type, const View& src, fundal_type src_type) {
  Submission::run(services_, std::nullopt, [&](Submission& call) {
    Operand to = call.destination(dst, dst_type, "destination");
    Operand from = call.source(src, src_type, "source");
    const Conversion conversion = match_sides(to, from, ShapeRule::packing);
    if (!is_empty(to.view)) add(to, from, conversion);
  });
}

void Batch::add(const Operand& dst, const Operand& src, Conversion conversion) {
  const StridedCopy copy = simplified(dst.view, src.view, conversion);
  const Endpoints ends{dst.endpoint, src.endpoint};
  Footprints footprints{{copy, Side::dst}, {copy, Side::src}};
  const std::scoped_lock lock(mutex_);
  if (!dst.is_device_copy) require_reachable(dst, "destination");
  if (!src.is_device_copy) require_reachable(src, "source");
  if (ends.on_two_devices()) fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the two sides are on different devices");
  require_independent(copy, footprints);
  dependencies_.add(dst);
  dependencies_.add(src);
  if (ends.any_in(Space::device)) device_ = natural_device(ends);
  copies_.push_back({&*shapes_.insert(copy).first, {copy.dst, copy.src}, ends});
  if (!compares_all_ && footprints_.size() == 2 * kMostCompared) {
    footprints_.erase(footprints_.begin(), footprints_.begin() + kMostCompared);
  }
  footprints_.push_back(footprints);
  is_planned_ = false;
}

void Batch::run(OptionalStream stream) {
  const std::scoped_lock lock(mutex_);
  dependencies_.require_live("it was added");
  if (copies_.empty()) return;
  services_.graphs.note_use(stream, dependencies_);
  if (!services_.backend.traits().has_own_memory) {
    for (const Entry& entry : copies_) services_.executor.copy(entry.copy(), entry.ends, stream);
    return;
  }

  if (!device_) device_ = services_.executor.device_for({}, stream);
  if (!is_planned_) upload_jobs(*device_);
  const Endpoint home{{Space::device, *device_}};
  const Kernel kernel{BatchKernel{reinterpret_cast<const BatchJob*>(jobs_.address),
                                  reinterpret_cast<const BatchCopy*>(addresses_.address), job_count_, blocks_}};
  services_.executor.in_order({home, home}, stream, [&](Queue queue) {
    for (const Entry& entry : launched_alone_) services_.executor.launcher().copy(entry.copy(), entry.ends, queue);
    if (job_count_ == 0) return;
    if (queue.capture != 0) {
      services_.pools.hold_for_capture(queue, jobs_.memory);
      services_.pools.hold_for_capture(queue, addresses_.memory);
    }
    services_.backend.engine().launch({queue, only_crosses_bus_}, kernel);
  });
}

// The host back end could copy any memory, but a program should not find out on its first GPU that it may not.
void Batch::require_reachable(const Location& location, const char* role) const {
  const Place place = location.endpoint.place;
  if (place.space == Space::pageable) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the {} is ordinary host memory; a batch keeps addresses, so it takes only device or pinned memory", role);
  }
  if (place.space == Space::device && device_ && *device_ != place.device) {
    fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the {} is on device {} and the batch on device {}", role, place.device, *device_);
  }
}

void Batch::require_independent(const StridedCopy& copy, Footprints& footprints) {
  if (may_overlap(footprints.dst, footprints.src) && overlap(copy, Side::dst, copy, Side::src) != Overlap::no) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the two sides overlap, which a batch cannot do in one launch");
  }
  const std::size_t compared = compares_all_ ? copies_.size() : std::min(copies_.size(), kMostCompared);
  std::size_t next = copies_.size() - compared;
  for (Footprints& other : std::span(footprints_).last(compared)) {
    const std::size_t k = next++;
    const auto meet = [&](Side ours, Side theirs) {
      return overlap(copy, ours, copies_[k].copy(), theirs) == Overlap::yes;
    };
    if ((may_overlap(footprints.dst, other.dst) && meet(Side::dst, Side::dst)) ||
        (may_overlap(footprints.dst, other.src) && meet(Side::dst, Side::src)) ||
        (may_overlap(footprints.src, other.dst) && meet(Side::src, Side::dst))) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT,
           "this copy and copy {} of the batch run at the same time, and one writes what the other uses", k + 1);
    }
  }
}

void Batch::upload_jobs(int device) {
  BatchPlanner planner;
  only_crosses_bus_ = true;
  launched_alone_.clear();
  for (const Entry& entry : copies_) {
    if (deserves_own_launch(*entry.shape)) {
      launched_alone_.push_back(entry);
      continue;
    }
    only_crosses_bus_ = only_crosses_bus_ && entry.ends.any_in(Space::pinned);
    planner.add(services_.executor.launcher().for_kernels(entry.copy(), entry.ends, device),
                Launcher::leading_side(entry.ends));
  }

  const BatchPlan plan = std::move(planner).plan();
  if (!plan.jobs.empty()) {
    jobs_ = services_.executor.make_table(device, std::as_bytes(std::span(plan.jobs)));
    addresses_ = services_.executor.make_table(device, std::as_bytes(std::span(plan.copies)));
  }
  job_count_ = narrow<int>(plan.jobs.size());
  blocks_ = plan.blocks;
  is_planned_ = true;
}

}  // namespace fundal
