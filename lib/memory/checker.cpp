#include "memory/checker.hpp"

#include <execinfo.h>

#include <cstdlib>
#include <memory>

#include "base/cleanup.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

// All ones is a NaN in every real kind. The guards differ, so that copying unset data over them is noticed.
constexpr std::byte kPoison{0xFF};
constexpr std::byte kGuard{0xFB};

constexpr std::size_t kMostRetiredBlocks = 256;
constexpr int64_t kMostRetiredBytes = 256 * MiB;
constexpr int64_t kReadBytes = 16 * MiB;
constexpr int kMostFrames = 32;

// Up to the end of the block, so that rounding leaves no byte unwatched.
int64_t rear_guard_bytes(const Allocation& allocation) {
  return allocation.block->size - Checker::kGuardBytes - allocation.bytes;
}

}  // namespace

void Checker::arm(Allocation& allocation) {
  paint(allocation.place, allocation.address, kGuardBytes, kGuard);
  allocation.address += kGuardBytes;
  paint(allocation.place, allocation.address, allocation.bytes, kPoison);
  paint(allocation.place, allocation.address + allocation.bytes, rear_guard_bytes(allocation), kGuard);

  allocation.call_stack.resize(kMostFrames);
  allocation.call_stack.resize(static_cast<std::size_t>(backtrace(allocation.call_stack.data(), kMostFrames)));
}

std::vector<std::string> Checker::retire(Allocation allocation) {
  Findings findings;
  const std::scoped_lock lock(mutex_);
  Cleanup give_up([&] { pools_.at(allocation.place).give_back(allocation.block); });
  waits_.for_device(FUNDAL_ALL_DEVICES);
  examine_guards(allocation, findings);
  paint(allocation.place, allocation.address, allocation.bytes, kPoison);
  give_up.cancel();

  retired_bytes_ += allocation.bytes;
  retired_.push_back(std::move(allocation));
  while (retired_.size() > kMostRetiredBlocks || (retired_.size() > 1 && retired_bytes_ > kMostRetiredBytes)) {
    release_oldest(findings);
  }
  return findings;
}

std::vector<std::string> Checker::examine_all() {
  Findings findings;
  const std::scoped_lock lock(mutex_);
  waits_.for_device(FUNDAL_ALL_DEVICES);
  for (const Allocation& allocation : registry_.all()) {
    if (allocation.block != nullptr) examine_guards(allocation, findings);
  }
  for (const Allocation& allocation : retired_) examine_retired(allocation, findings);
  return findings;
}

std::vector<std::string> Checker::release_retired() {
  Findings findings;
  const std::scoped_lock lock(mutex_);
  waits_.for_device(FUNDAL_ALL_DEVICES);
  while (!retired_.empty()) release_oldest(findings);
  return findings;
}

std::string Checker::describe_retired(const void* address) {
  const std::scoped_lock lock(mutex_);
  for (const Allocation& allocation : retired_) {
    if (Span::at(allocation.block->address, allocation.block->size).contains(address_of(address))) {
      return describe(allocation);
    }
  }
  return "";
}

void Checker::list_leaks() {
  for (const Allocation& allocation : registry_.all()) {
    if (allocation.block == nullptr) continue;
    std::string message = text("leak: {} was allocated at", describe(allocation));
    const std::unique_ptr<char*[], decltype(&std::free)> frames(
        backtrace_symbols(allocation.call_stack.data(), static_cast<int>(allocation.call_stack.size())), &std::free);
    for (std::size_t k = 0; frames && k < allocation.call_stack.size(); ++k) {
      const bool ours = std::string_view(frames[k]).find("/libfundal.so") != std::string_view::npos;
      if (!ours) message += "\n    " + printable(frames[k]);
    }
    log(LogLevel::warn, message);
  }
}

void Checker::paint(Place place, std::byte* start, int64_t bytes, std::byte colour) {
  if (bytes > 0) access_.set_bytes(place, {start, static_cast<std::size_t>(bytes)}, colour);
}

// The offsets from the first changed byte to just past the last.
std::optional<Span> Checker::damage(Place place, std::byte* start, int64_t bytes, std::byte colour) {
  std::optional<Span> changed;
  std::vector<std::byte> seen;
  const auto differs = [colour](std::byte value) { return value != colour; };
  for (int64_t done = 0; done < bytes; done += kReadBytes) {
    seen.resize(static_cast<std::size_t>(std::min(kReadBytes, bytes - done)));
    access_.read_bytes(place, start + done, seen);
    const auto first = std::ranges::find_if(seen, differs);
    if (first == seen.end()) continue;
    const auto last = std::find_if(seen.rbegin(), seen.rend(), differs);
    changed = Span{changed ? changed->begin : done + (first - seen.begin()), done + (last.base() - seen.begin())};
  }
  if (changed) paint(place, start, bytes, colour);
  return changed;
}

void Checker::examine_guards(const Allocation& allocation, Findings& findings) {
  if (const auto changed = damage(allocation.place, allocation.block->address, kGuardBytes, kGuard)) {
    findings.push_back(text("{} was written before its start, at byte offsets {} to {}", describe(allocation),
                            changed->begin - kGuardBytes, changed->end - 1 - kGuardBytes));
  }
  if (const auto changed =
          damage(allocation.place, allocation.address + allocation.bytes, rear_guard_bytes(allocation), kGuard)) {
    findings.push_back(text("{} was written after its end, at byte offsets {} to {}", describe(allocation),
                            allocation.bytes + changed->begin, allocation.bytes + changed->end - 1));
  }
}

void Checker::examine_retired(const Allocation& allocation, Findings& findings) {
  if (const auto changed = damage(allocation.place, allocation.address, allocation.bytes, kPoison)) {
    findings.push_back(text("{} was written after it was freed, at byte offsets {} to {}", describe(allocation),
                            changed->begin, changed->end - 1));
  }
}

void Checker::release_oldest(Findings& findings) {
  const Allocation& oldest = retired_.front();
  examine_retired(oldest, findings);
  pools_.at(oldest.place).give_back(oldest.block);
  retired_bytes_ -= oldest.bytes;
  retired_.pop_front();
}

}  // namespace fundal
