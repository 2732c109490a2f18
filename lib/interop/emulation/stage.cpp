#include "interop/emulation/stage.hpp"

#include <algorithm>
#include <utility>

#include "base/cleanup.hpp"
#include "base/text.hpp"
#include "report/log.hpp"

namespace fundal {
namespace {

constexpr int64_t kRegionStackBytes = 256 * MiB;

}  // namespace

bool is_in_parallel_region() {
  const auto ask = openmp_in_parallel.load();
  return ask != nullptr && ask() != 0;
}

// The program's other threads would see the device copies in place of their host arrays, so they pause. And a late
// region has variables of procedures that have returned, whose place on the stack is now ours, so it runs on another.
void Stage::run(const RegionRun& region) {
  if (!stack_) stack_.emplace(kRegionStackBytes);
  open();
  const bool pauses = !paused_ && !region.overlays.empty() && (region.is_among_threads || may_have_other_threads());
  const Cleanup finish([&] {
    region_ = nullptr;
    if (pauses) paused_.reset();
    close();
    report_double_write();
  });
  if (pauses) paused_.emplace();
  // Starting a thread takes locks that a paused one may hold. The setting ends with the region.
  if (paused_ && region.is_openmp) openmp_set_max_active_levels.load()(0);

  region_ = &region;
  const auto perform = [](void* self) noexcept {
    Stage& stage = *static_cast<Stage*>(self);
    const RegionRun& running = *stage.region_;
    show(running.overlays);
    running.body(static_cast<void*>(running.arguments));
    stage.hide(running.overlays);
  };
  stack_->run(perform, this);
}

void Stage::begin_loops() {
  open();
  if (begun_++ == 0) show(shown_for_loops_.emplace(copies_.overlays()));
}

void Stage::end_loops() {
  if (begun_ == 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "no loops have been begun");
  if (--begun_ == 0) hide(*std::exchange(shown_for_loops_, std::nullopt));
  close();
  report_double_write();
}

void Stage::note_thread() {
  if (is_in_parallel_region()) return;
  if (!first_thread_) first_thread_ = std::this_thread::get_id();
  if (first_thread_ != std::this_thread::get_id()) has_several_threads_ = true;
}

Stage::Interval::Interval(Stage& stage, bool is_among_threads)
    : stage_(stage), is_outermost_(stage.shown_for_loops_.has_value()) {
  if (!is_outermost_) return;
  if (is_among_threads || stage.may_have_other_threads()) stage.paused_.emplace();
  stage.hide(*std::exchange(stage.shown_for_loops_, std::nullopt));
}

Stage::Interval::~Interval() {
  if (!is_outermost_) return;
  show(stage_.shown_for_loops_.emplace(stage_.copies_.overlays()));
  stage_.paused_.reset();
}

void Stage::open() {
  if (openings_ == 0) memory_.open_to_host(true);
  ++openings_;
}

void Stage::close() {
  if (--openings_ == 0) memory_.open_to_host(false);
}

void Stage::show(const std::vector<std::shared_ptr<Overlay>>& overlays) {
  for (const auto& overlay : overlays) overlay->show();
}

void Stage::hide(const std::vector<std::shared_ptr<Overlay>>& overlays) {
  std::for_each(overlays.rbegin(), overlays.rend(), [this](const auto& overlay) {
    if (overlay->hide()) was_written_twice_ = true;
  });
}

void Stage::report_double_write() {
  if (!was_written_twice_ || std::exchange(has_reported_double_write_, true)) return;
  log(LogLevel::warn,
      "emulated: loops wrote one array both by its name and through its device address. Unlike on a GPU, neither saw "
      "the other's writes until the region, or dev_loops_end, was over");
}

}  // namespace fundal
