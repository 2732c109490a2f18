#include "transfer/launcher.hpp"

#include "layout/boxes.hpp"

namespace fundal {

void Launcher::copy(const StridedCopy& copy, Endpoints ends, Queue queue) {
  // The vendors' host-to-host copies block the caller, so those take a kernel too.
  if (copy.is_flat() && ends.any_on_gpu()) {
    backend_.engine()->copy(queue, copy.dst, copy.src, copy.run);
    return;
  }
  const StridedCopy mapped = for_kernels(copy, ends, queue.device);
  if (mapped.bytes() <= kMostBytesPerLaunch) {
    launch(mapped, ends, queue);
    return;
  }
  const Boxes boxes(mapped, Side::dst, kMostBytesPerLaunch);
  for (int64_t index = 0; index < boxes.count(); ++index) launch(boxes[index], ends, queue);
}

StridedCopy Launcher::for_kernels(StridedCopy copy, Endpoints ends, int device) {
  if (ends.dst.place.space == Space::pinned) copy.dst = backend_.engine()->kernel_address(device, copy.dst);
  if (ends.src.place.space == Space::pinned) copy.src = backend_.engine()->kernel_address(device, copy.src);
  return copy;
}

Side Launcher::leading_side(Endpoints ends) {
  return ends.src.place.space == Space::pinned && ends.dst.place.on_gpu() ? Side::src : Side::dst;
}

void Launcher::launch(const StridedCopy& copy, Endpoints ends, Queue queue) {
  const Launch launch{queue, ends.any_in(Space::pinned)};
  const KernelPlan plan = plans_.plan(copy, leading_side(ends));
  if (const auto* const tiles = std::get_if<TilePlan>(&plan)) {
    backend_.engine()->copy_tiles(launch, *tiles, copy.dst, copy.src);
  } else {
    backend_.engine()->copy_runs(launch, std::get<RunPlan>(plan), copy.dst, copy.src);
  }
}

}  // namespace fundal
