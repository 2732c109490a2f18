#include "transfer/launcher.hpp"

#include "kernels/kernel_list.hpp"
#include "memory/scratch.hpp"
#include "views/boxes.hpp"
#include "views/replication.hpp"

namespace fundal {
namespace {

constexpr int64_t kLeastScratchUpload = 256 * KiB;
constexpr int64_t kLeastScratchDownload = 2 * MiB;
constexpr int64_t kMostScratchBytes = 32 * MiB;

}  // namespace

void Launcher::copy(const StridedCopy& copy, Endpoints ends, Queue queue) {
  // The vendors' host-to-host copies block the caller, so those take a kernel too.
  if (!backend_.traits().has_own_memory || (copy.is_flat() && ends.any_on_gpu())) {
    backend_.engine().copy(queue, copy);
    return;
  }
  if (ends.any_on_gpu() && ends.any_in(Space::pinned) && copy_through_scratch(copy, ends, queue)) return;

  const StridedCopy mapped = for_kernels(copy, ends, queue.device);
  if (mapped.bytes() <= kMostBytesPerLaunch) {
    launch(mapped, ends, queue);
    return;
  }
  const Boxes boxes(mapped, Side::dst, kMostBytesPerLaunch);
  for (int64_t index = 0; index < boxes.count(); ++index) launch(boxes[index], ends, queue);
}

// Kernels cross the bus a tenth to a sixth slower than the DMA engine does. So a host side without gaps crosses as it
// is, a piece at a time, and the rearranging is done on the device. False if that cannot be done, or would not pay.
bool Launcher::copy_through_scratch(const StridedCopy& copy, Endpoints ends, Queue queue) {
  if (queue.capture != 0) return false;  // each copy of the graph would need scratch of its own
  const Side host = leading_side(ends);
  if (copy.bytes() < (host == Side::src ? kLeastScratchUpload : kLeastScratchDownload)) return false;
  const TwoSteps whole = through_buffer(copy, copy.dst, host);
  if (!(host == Side::src ? whole.to_buffer : whole.from_buffer).is_flat()) return false;

  const Place place{Space::device, queue.device};
  const Owner user = queue.stream == nullptr ? Owner::exactly(nullptr) : Owner::of(queue.stream);
  const Scratch scratch(pools_, place, std::min(copy.bytes(), kMostScratchBytes), user, Scratch::Need::optional);
  if (scratch.data() == nullptr) return false;

  const Boxes boxes(copy, host, kMostScratchBytes, Boxes::kWholeRuns);
  for (int64_t index = 0; index < boxes.count(); ++index) {
    const TwoSteps steps = through_buffer(boxes[index], scratch.data(), host);
    this->copy(steps.to_buffer, {{place}, ends.src}, queue);
    this->copy(steps.from_buffer, {ends.dst, {place}}, queue);
  }
  return true;
}

void Launcher::fill(const StridedCopy& target, Endpoint end, std::span<const std::byte> element, Queue queue) {
  const StridedCopy mapped = for_kernels(target, {end, {}}, queue.device);
  if (backend_.traits().has_own_memory && suits_row_fill(mapped, std::ssize(element))) {
    const Boxes boxes(mapped, Side::dst, kMostRowFillBytes, Boxes::kWholeRuns);
    for (int64_t index = 0; index < boxes.count(); ++index) {
      backend_.engine().launch({queue, !end.place.on_gpu()},
                               {plan_row_fill(boxes[index], element, end.place.on_gpu())});
    }
    return;
  }

  // Any other fill sets its first run, and copies that to the rest.
  std::byte* const dst = mapped.dst;
  const auto repeat = [&](int64_t offset, int64_t bytes, std::span<const std::byte> pattern) {
    backend_.engine().launch({queue, !end.place.on_gpu()},
                             {FillKernel{plan_fill(dst + offset, bytes, pattern), dst + offset}});
  };

  int64_t filled = 0;
  if (fits_fill_plan(std::ssize(element))) {
    // A CPU copies faster than it runs the kernel.
    filled = backend_.traits().has_own_memory ? target.run : std::ssize(element);
    repeat(0, filled, element);
  } else {
    // One element, in pieces that the kernel can take: whole chunks, then the few bytes that remain.
    for (int64_t left = std::ssize(element); left > 0; left = std::ssize(element) - filled) {
      const int64_t piece =
          left < kChunkBytes ? left : std::min<int64_t>(left / kChunkBytes, kMostPatternChunks) * kChunkBytes;
      repeat(filled, piece, element.subspan(static_cast<std::size_t>(filled), static_cast<std::size_t>(piece)));
      filled += piece;
    }
  }
  for (const StridedCopy& step : replication_steps(target, filled)) copy(step, {end, end}, queue);
}

StridedCopy Launcher::for_kernels(StridedCopy copy, Endpoints ends, int device) {
  if (ends.dst.place.space == Space::pinned) copy.dst = backend_.engine().kernel_address(device, copy.dst);
  if (ends.src.place.space == Space::pinned) copy.src = backend_.engine().kernel_address(device, copy.src);
  return copy;
}

Side Launcher::leading_side(Endpoints ends) {
  return ends.src.place.space == Space::pinned && ends.dst.place.on_gpu() ? Side::src : Side::dst;
}

void Launcher::launch(const StridedCopy& copy, Endpoints ends, Queue queue) {
  const Launch launch{queue, ends.any_in(Space::pinned)};
  Engine& engine = backend_.engine();
  const KernelPlan plan = plans_.plan(copy, leading_side(ends), engine.warp_threads(queue.device));
  if (const auto* const tiles = std::get_if<TilePlan>(&plan)) {
    engine.launch(launch, {TileKernel{*tiles, copy.dst, copy.src}});
  } else {
    engine.launch(launch, {RunKernel{std::get<RunPlan>(plan), copy.dst, copy.src}});
  }
}

}  // namespace fundal
