#include "transfer/staging.hpp"

#include "kernels/cpu/cpu_copy.hpp"
#include "transfer/run_and_wait.hpp"

namespace fundal {
namespace {

constexpr Endpoint kBuffer{{Space::pinned, 0}};

constexpr int64_t kMostThreads = 12;  // more only get in each other's way in the driver

struct Pace {
  int64_t least_box_bytes;
  int64_t most_box_bytes;
};

// The bus idles until the first box of an upload is ready, so those are smaller.
constexpr Pace kUploadPace{512 * KiB, 2 * MiB};
constexpr Pace kDownloadPace{256 * KiB, kStagingBufferBytes};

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
  workers_.share(std::min(threads, boxes.count() / 2), [&] { work_on(job, uploading); });
}

void Staging::work_on(Job& job, bool uploading) {
  std::optional<int64_t> box = job.tickets.take();
  if (!box) return;
  std::optional<Lanes::Lease> lane;
  try {
    lane.emplace(lanes_, (uploading ? job.ends.dst : job.ends.src).place.device);
  } catch (const OutOfMemory&) {
    for (; box; box = job.tickets.take()) copy_unpinned(job.boxes[*box], job.ends);
    return;
  }
  uploading ? upload(job, *lane, box) : download(job, *lane, box);
}

// The slow way, which needs nothing from the platform: a vendor copy for each run on a GPU's side.
void Staging::copy_unpinned(const StridedCopy& box, Endpoints ends) {
  const auto move = [&](const StridedCopy& step, Place other_side) {
    if (!other_side.on_gpu()) {
      copy_run_by_run(step, Stores::cached);
      return;
    }
    const Queue queue{other_side.device, nullptr};
    if (backend_.capture_of(queue) != 0) throw OutOfMemory(FUNDAL_ERR_BACKEND, "there is no memory for staging");
    const Boxes runs(step, Side::dst, step.run, Boxes::kWholeRuns);
    run_and_wait(backend_, queue, [&](Queue) {
      for (int64_t index = 0; index < runs.count(); ++index) backend_.engine().copy(queue, runs[index]);
    });
  };
  std::vector<std::byte> buffer(static_cast<std::size_t>(box.bytes()));
  const TwoSteps steps = through_buffer(box, buffer.data(), ends.dst.place.on_gpu() ? Side::dst : Side::src);
  if (ends.dst.place.on_gpu() && ends.src.place.on_gpu()) {
    // A vendor copy cannot convert, so the CPU does that in a step of the download.
    copy_unpinned(steps.to_buffer, {Endpoint{}, ends.src});
  } else {
    move(steps.to_buffer, ends.src.place);
  }
  move(steps.from_buffer, ends.dst.place);
}

void Staging::upload(Job& job, Lanes::Lease& lane, std::optional<int64_t> box) {
  for (std::size_t turn = 0; box; box = job.tickets.take(), ++turn) {
    const std::size_t buffer = turn % 2;
    const TwoSteps steps = through_buffer(job.boxes[*box], lane.buffer(buffer), Side::src);
    if (turn >= 2) lane.wait(buffer);
    // The GPU reads memory faster than it reads a CPU's cache.
    copy_run_by_run(steps.to_buffer, Stores::streaming);
    launcher_.copy(steps.from_buffer, {job.ends.dst, kBuffer}, lane.queue());
    lane.mark(buffer);
  }
  backend_.sync_stream(lane.queue());
}

void Staging::download(Job& job, Lanes::Lease& lane, std::optional<int64_t> box) {
  const auto fetch = [&](int64_t index, std::size_t buffer) {
    const TwoSteps steps = through_buffer(job.boxes[index], lane.buffer(buffer), Side::dst);
    launcher_.copy(steps.to_buffer, {kBuffer, job.ends.src}, lane.queue());
    lane.mark(buffer);
    return steps.from_buffer;
  };

  StridedCopy next = fetch(*box, 0);
  for (std::size_t buffer = 0; box; buffer ^= 1U) {
    const StridedCopy arriving = next;
    box = job.tickets.take();
    if (box) next = fetch(*box, buffer ^ 1U);
    lane.wait(buffer);
    drain(job, arriving);
  }
}

void Staging::drain(const Job& job, const StridedCopy& from_buffer) {
  if (!job.ends.dst.place.on_gpu()) {
    copy_run_by_run(from_buffer, stores_for(job.bytes));
    return;
  }
  const Queue queue{job.ends.dst.place.device, nullptr};
  launcher_.copy(from_buffer, {job.ends.dst, kBuffer}, queue);
  backend_.sync_stream(queue);
}

}  // namespace fundal
