#include "operations/batch.hpp"

#include "views/overlap.hpp"

namespace fundal {
namespace {

// Comparing every pair would make a long batch quadratic to build, so that is left to FUNDAL_CHECK.
constexpr std::size_t kMostCompared = 256;

}  // namespace

void Batch::add(const View& dst, const View& src) {
  const std::optional<CheckedCopy> checked = runtime_.copier.check(dst, src, {ShapeRule::packing});
  if (!checked) return;

  const std::scoped_lock lock(mutex_);
  try {
    require_reachable(checked->dst, "destination");
    require_reachable(checked->src, "source");
    if (checked->ends().on_two_devices()) fail(FUNDAL_ERR_DEV_ID_MISMATCH, "the two sides are on different devices");
    require_independent(checked->copy);
  } catch (const Error& error) {
    runtime_.copier.rethrow_with_labels(error, &dst, &src);
  }
  depend_on(checked->dst);
  depend_on(checked->src);
  if (checked->ends().any_in(Space::device)) device_ = natural_device(checked->ends());
  copies_.push_back(*checked);
  jobs_.reset();
}

void Batch::run(OptionalStream stream) {
  const std::scoped_lock lock(mutex_);
  require_live();
  Engine* const engine = runtime_.backend.engine();
  if (engine == nullptr) {
    for (const CheckedCopy& checked : copies_) runtime_.executor.copy(checked.copy, checked.ends(), stream);
    return;
  }
  if (copies_.empty()) return;

  if (!device_) device_ = stream ? stream->device : runtime_.backend.current_device();
  if (!jobs_) upload_jobs();
  const Endpoint home{{Space::device, *device_}};
  runtime_.executor.in_order({home, home}, stream, [&](Queue queue) {
    engine->copy_batch({queue, only_crosses_bus_}, reinterpret_cast<const BatchJob*>(jobs_->data()), job_count_,
                       blocks_);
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

void Batch::require_independent(const StridedCopy& copy) const {
  if (overlap(copy, Side::dst, copy, Side::src) != Overlap::no) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the two sides overlap, which a batch cannot do in one launch");
  }
  const std::size_t compared = runtime_.checker ? copies_.size() : std::min(copies_.size(), kMostCompared);
  for (std::size_t k = copies_.size() - compared; k < copies_.size(); ++k) {
    const StridedCopy& other = copies_[k].copy;
    if (overlap(copy, Side::dst, other, Side::dst) == Overlap::yes ||
        overlap(copy, Side::dst, other, Side::src) == Overlap::yes ||
        overlap(copy, Side::src, other, Side::dst) == Overlap::yes) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT,
           "this copy and copy {} of the batch run at the same time, and one writes what the other uses", k + 1);
    }
  }
}

void Batch::depend_on(const Location& location) {
  if (!location.allocation || dependencies_.contains(location.allocation->serial)) return;
  const std::optional<Allocation> allocation = runtime_.registry.containing(location.allocation->address);
  dependencies_[location.allocation->serial] = {*location.allocation, allocation ? describe(*allocation) : "an array"};
}

void Batch::require_live() {
  const int64_t removals = runtime_.registry.removals();
  if (removals == removals_when_checked_) return;
  for (const auto& [serial, dependency] : dependencies_) {
    const std::optional<Extent> now = runtime_.registry.overlapping(dependency.extent.span());
    if (!now || now->serial != serial) {
      fail(FUNDAL_ERR_NOT_REGISTERED, "{} has been freed since it was added to the batch", dependency.description);
    }
  }
  removals_when_checked_ = removals;
}

void Batch::upload_jobs() {
  const Place place{Space::device, device_.value_or(0)};
  std::vector<BatchJob> jobs;
  int64_t blocks = 0;
  only_crosses_bus_ = true;
  for (const CheckedCopy& checked : copies_) {
    only_crosses_bus_ = only_crosses_bus_ && checked.ends().any_in(Space::pinned);
    const Boxes boxes(runtime_.executor.launcher().for_kernels(checked.copy, checked.ends(), place.device), Side::dst,
                      kMostBytesPerLaunch);
    for (int64_t index = 0; index < boxes.count(); ++index) {
      const StridedCopy box = boxes[index];
      jobs.push_back(
          {box.dst, box.src, static_cast<int>(blocks), plan_runs(box, Launcher::leading_side(checked.ends()))});
      blocks += jobs.back().plan.blocks;
    }
  }

  const auto bytes = std::as_bytes(std::span(jobs));
  auto table = std::make_unique<Scratch>(runtime_.pools.at(place), std::ssize(bytes), nullptr);
  if (table->data() == nullptr) {
    fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "the batch's plan of {} bytes not allocated: device {} is out of memory",
         bytes.size(), place.device);
  }
  runtime_.executor.copy({table->data(), bytes.data(), std::ssize(bytes)}, {{place}, {}}, std::nullopt);
  jobs_ = std::move(table);
  job_count_ = static_cast<int>(jobs.size());
  blocks_ = static_cast<int>(blocks);
}

}  // namespace fundal
