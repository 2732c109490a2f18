#include "memory/registry.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace fundal {

std::string describe(const Allocation& allocation) {
  constexpr std::array kinds{"array", "twin", "mirror", "heap", "pinned range", "buffer of another rank"};
  return text("{}{} ({} bytes at {} on device {})", kinds.at(static_cast<std::size_t>(allocation.purpose)),
              allocation.label.empty() ? "" : text(" {}", label_text(allocation.label)), allocation.bytes,
              address_text(allocation.address), allocation.place.device);
}

void Registry::add(Allocation&& allocation) {
  const Span span = Span::at(allocation.address, std::max<int64_t>(allocation.bytes, 1));
  const std::scoped_lock lock(mutex_);
  allocation.serial = ++additions_;
  count(live_.insert(span, std::move(allocation)).value, 1);
}

std::optional<Allocation> Registry::remove(const void* address, Purpose purpose) {
  const std::scoped_lock lock(mutex_);
  std::optional<Allocation> removed =
      live_.extract_if(address_of(address), [&](const Allocation& live) { return live.purpose == purpose; });
  if (removed) {
    count(*removed, -1);
    const int64_t before = removals_.load(std::memory_order_relaxed);
    latest_removed_[static_cast<std::size_t>(before) % latest_removed_.size()] = removed->serial;
    removals_.store(before + 1, std::memory_order_release);
  }
  return removed;
}

std::optional<std::vector<int64_t>> Registry::removed_since(int64_t removals) {
  const std::scoped_lock lock(mutex_);
  if (removals_ - removals > std::ssize(latest_removed_)) return std::nullopt;
  std::vector<int64_t> serials;
  for (; removals < removals_; ++removals) {
    serials.push_back(latest_removed_[static_cast<std::size_t>(removals) % latest_removed_.size()]);
  }
  return serials;
}

std::optional<LiveRange> Registry::overlapping(Span span) {
  const std::scoped_lock lock(mutex_);
  const auto* entry = live_.overlapping(span);
  if (entry == nullptr) return std::nullopt;
  if (entry->span.begin > span.begin) {
    if (const auto* const first = live_.containing(span.begin)) entry = first;
  }
  return static_cast<const LiveRange&>(entry->value);
}

std::optional<Allocation> Registry::containing(const void* address) {
  const std::scoped_lock lock(mutex_);
  const auto* const entry = live_.containing(address_of(address));
  return entry == nullptr ? std::nullopt : std::optional(entry->value);
}

std::optional<LiveRange> Registry::beginning_at(const void* address, Purpose purpose) {
  const std::optional<LiveRange> range = overlapping(Span::at(address, 1));
  return range && range->address == address && range->purpose == purpose ? range : std::nullopt;
}

bool Registry::is_live(const void* address, int64_t serial) {
  const std::optional<LiveRange> range = overlapping(Span::at(address, 1));
  return range && range->serial == serial;
}

std::string Registry::describe_at(const void* address) {
  const std::optional<Allocation> allocation = containing(address);
  return allocation ? describe(*allocation) : "an allocation";
}

std::vector<Allocation> Registry::all() {
  std::vector<Allocation> result;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [begin, entry] : live_) result.push_back(entry.value);
  }
  std::ranges::sort(result, {}, &Allocation::serial);
  return result;
}

Registry::Counts Registry::counts(int device) {
  const std::scoped_lock lock(mutex_);
  return device == FUNDAL_ALL_DEVICES ? total_ : per_device_[static_cast<std::size_t>(device)];
}

bool Registry::is_empty() {
  const std::scoped_lock lock(mutex_);
  return live_.empty();
}

void Registry::count(const LiveRange& range, int sign) {
  if (range.purpose != Purpose::array) return;
  for (Counts* counts : {&total_, &per_device_[static_cast<std::size_t>(range.place.device)]}) {
    counts->allocs += sign;
    counts->bytes += sign * range.bytes;
    counts->peak_bytes = std::max(counts->peak_bytes, counts->bytes);
  }
}

}  // namespace fundal
