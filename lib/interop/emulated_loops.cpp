#include "interop/emulated_loops.hpp"

#include "base/text.hpp"
#include "interop/emulation/directives.hpp"

namespace fundal {
namespace {

thread_local std::optional<int> selected_by_thread;

}  // namespace

EmulatedLoops::EmulatedLoops(Backend& backend) {
  if (!backend.traits().is_emulation()) return;
  emulator_ = std::make_unique<Emulator>(emulator_of(backend));
  directives_ = std::make_unique<Directives>(*emulator_);
}

EmulatedLoops::~EmulatedLoops() = default;

void EmulatedLoops::begin() {
  if (!directives_) return;
  const auto held = lock();
  directives_->copies(device());
  directives_->stage().begin_loops();
}

void EmulatedLoops::end() {
  if (!directives_) return;
  const auto held = lock();
  directives_->stage().end_loops();
}

void EmulatedLoops::require_twins_in_place() const {
  if (directives_ && directives_->stage().has_begun_loops()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "a twin cannot be used here before dev_loops_end");
  }
}

bool EmulatedLoops::is_closed_to_host(const void* address) {
  if (!directives_ || directives_->stage().is_running_region()) return false;
  const auto held = lock();
  return emulator_->memory.locate(address).place.space == Space::device;
}

void EmulatedLoops::select(int device) {
  selected_by_thread = device;
  last_selected_ = device;
}

int EmulatedLoops::device() const { return selected_by_thread.value_or(last_selected_); }

NativeStream EmulatedLoops::stream_of_queue(int device, int queue) {
  const auto held = lock();
  return directives_->queues().stream_of({device, queue}).stream;
}

// A region's own threads deallocate too, while its first holds the lock.
void EmulatedLoops::note_deallocation(Span block) {
  if (directives_->stage().is_running_region()) return;
  const auto held = lock();
  directives_->note_deallocation(block);
}

int64_t EmulatedLoops::slack_for_twin(Span host) { return slack_for(host); }

std::byte* EmulatedLoops::place_twin(std::byte* block, Span host) { return place_in(block, host); }

void EmulatedLoops::twin_added(const Twin& twin) {
  const auto held = lock();
  directives_->lend(twin.host, twin.device_address, twin.device);
}

void EmulatedLoops::twin_leaving(const Twin& twin) {
  const auto held = lock();
  directives_->take_back(pointer_to(twin.host.begin));
}

std::byte* EmulatedLoops::mapped_address(int device, void* host) {
  const auto held = lock();
  const SharedCopy copy = directives_->copies(device).overlapping(Span::at(host, 1));
  return copy && !copy->is_abandoned ? copy->address_for(address_of(host)) : nullptr;
}

std::unique_lock<std::recursive_mutex> EmulatedLoops::lock() { return std::unique_lock(emulator_->mutex); }

}  // namespace fundal
