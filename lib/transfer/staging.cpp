#include "transfer/staging.hpp"

#include "kernels/cpu/cpu_copy.hpp"

namespace fundal {
namespace {

constexpr Endpoint kSlot{{Space::pinned, 0}};

constexpr int64_t kMostThreads = 12;  // more only get in each other's way in the driver

struct Pace {
  int64_t least_box_bytes;
  int64_t most_box_bytes;
};

// The bus idles until the first box of an upload is ready, so those are smaller.
constexpr Pace kUploadPace{512 * KiB, 2 * MiB};
constexpr Pace kDownloadPace{256 * KiB, kSlotBytes};

constexpr int64_t kBoxesPerThread = 4;  // enough for the pipeline to fill and for late threads to find work

}  // namespace

void Staging::copy(const StridedCopy& copy, Endpoints ends) {
  const bool uploading = !ends.src.place.on_gpu();
  const Pace pace = uploading ? kUploadPace : kDownloadPace;
  const int64_t threads = std::min<int64_t>(workers_.threads(), kMostThreads);
  const int64_t box_bytes =
      std::clamp(copy.bytes() / (threads * kBoxesPerThread), pace.least_box_bytes, pace.most_box_bytes);
  const Boxes boxes(copy, uploading ? Side::src : Side::dst, box_bytes);
  Job job{ends, boxes, Tickets(boxes.count()), copy.bytes()};
  workers_.share(std::min(threads, boxes.count() / 2), [&] { uploading ? upload(job) : download(job); });
}

void Staging::upload(Job& job) {
  std::optional<int64_t> box = job.tickets.take();
  if (!box) return;
  Lanes::Lease lane(lanes_, job.ends.dst.place.device);
  for (std::size_t turn = 0; box; box = job.tickets.take(), ++turn) {
    const std::size_t slot = turn % 2;
    const TwoSteps steps = through_buffer(job.boxes[*box], lane.slot(slot), Side::src);
    if (turn >= 2) lane.wait(slot);
    // The GPU reads memory faster than it reads a CPU's cache.
    copy_run_by_run(steps.to_buffer, Stores::streaming);
    launcher_.copy(steps.from_buffer, {job.ends.dst, kSlot}, lane.queue());
    lane.mark(slot);
  }
  backend_.sync_stream(lane.queue());
}

void Staging::download(Job& job) {
  std::optional<int64_t> box = job.tickets.take();
  if (!box) return;
  Lanes::Lease lane(lanes_, job.ends.src.place.device);
  const auto fetch = [&](int64_t index, std::size_t slot) {
    const TwoSteps steps = through_buffer(job.boxes[index], lane.slot(slot), Side::dst);
    launcher_.copy(steps.to_buffer, {kSlot, job.ends.src}, lane.queue());
    lane.mark(slot);
    return steps.from_buffer;
  };

  StridedCopy next = fetch(*box, 0);
  for (std::size_t slot = 0; box; slot ^= 1U) {
    const StridedCopy arriving = next;
    box = job.tickets.take();
    if (box) next = fetch(*box, slot ^ 1U);
    lane.wait(slot);
    drain(job, arriving);
  }
}

void Staging::drain(const Job& job, const StridedCopy& from_slot) {
  if (!job.ends.dst.place.on_gpu()) {
    copy_run_by_run(from_slot, stores_for(job.bytes));
    return;
  }
  const Queue queue{job.ends.dst.place.device, nullptr};
  launcher_.copy(from_slot, {job.ends.dst, kSlot}, queue);
  backend_.sync_stream(queue);
}

}  // namespace fundal
