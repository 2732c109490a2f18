#include "interop/bridge.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace fundal {

void Bridge::search() {
  // Outside our lock: this takes the loader's, and a library's constructor may call us while it holds that.
  const std::uint64_t loaded = libraries_loaded();
  const std::vector<OffloadRuntime> runtimes = loaded_offload_runtimes();

  const std::scoped_lock lock(mutex_);
  for (const OffloadRuntime& runtime : runtimes) {
    if (std::ranges::find(links_, runtime, &OffloadLink::runtime) != links_.end()) continue;
    OffloadLink& link = links_.emplace_back(backend_, rules_, runtime);
    if (!on_gpu_ || selected_) link.select(selected_.value_or(0));
    for (const auto& [key, mapping] : mappings_) enter_or_warn(link, mapping);
  }
  libraries_seen_.store(loaded, std::memory_order_release);
}

void Bridge::select(int device) {
  const std::scoped_lock lock(mutex_);
  selected_ = device;
  for (OffloadLink& link : links_) link.select(device);
}

bool Bridge::reaches(int device) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(links_, [&](const OffloadLink& link) { return link.reaches(device); });
}

int Bridge::default_device() {
  const std::scoped_lock lock(mutex_);
  int device = 0;
  for (const OffloadLink& link : links_) device = std::max(device, link.default_device());
  return device;
}

std::optional<NativeStream> Bridge::stream_of_queue(int device, int queue) {
  if (queue < 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "queue={} is negative", queue);
  if (!enabled_ && on_gpu_) fail(FUNDAL_ERR_INVALID_ARGUMENT, "FUNDAL_BRIDGE=off hides the OpenACC runtime");
  const std::scoped_lock lock(mutex_);
  for (OffloadLink& link : links_) {
    if (const std::optional<NativeStream> stream = link.stream_of_queue(device, queue)) return stream;
  }
  return std::nullopt;
}

void Bridge::slab_added(int device, Span slab) {
  if (!on_gpu_) return;
  const Mapping mapping{device, slab, pointer_to(slab.begin)};
  const std::scoped_lock lock(mutex_);
  mappings_.emplace(Key{slab.begin, false}, mapping);
  for (OffloadLink& link : links_) enter_or_warn(link, mapping);
}

void Bridge::slab_leaving(Span slab) { remove({slab.begin, false}); }

bool Bridge::loops_use_host_arrays(int device) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(links_, [&](OffloadLink& link) { return link.shares_host_memory(device); });
}

void Bridge::twin_added(const Twin& twin) {
  if (!on_gpu_) return;
  const Mapping mapping{twin.device, twin.host, twin.device_address};
  const std::scoped_lock lock(mutex_);
  for (auto link = links_.begin(); link != links_.end(); ++link) {
    if (link->enter(mapping)) continue;
    for (auto earlier = links_.begin(); earlier != link; ++earlier) earlier->leave(mapping);
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array at {} is already mapped by an OpenMP or OpenACC data directive",
         address_text(pointer_to(twin.host.begin)));
  }
  mappings_.emplace(Key{twin.host.begin, true}, mapping);
}

void Bridge::twin_leaving(const Twin& twin) { remove({twin.host.begin, true}); }

std::byte* Bridge::mapped_address(int device, void* host) {
  const std::scoped_lock lock(mutex_);
  for (OffloadLink& link : links_) {
    if (std::byte* const address = link.mapped_address(device, host)) return address;
  }
  return nullptr;
}

void Bridge::remove(Key key) {
  const std::scoped_lock lock(mutex_);
  const auto entry = mappings_.extract(key);
  if (!entry) return;
  for (OffloadLink& link : links_) link.leave(entry.mapped());
}

void Bridge::enter_or_warn(OffloadLink& link, const Mapping& mapping) {
  if (link.enter(mapping)) return;
  log(LogLevel::warn, text("the offload runtime refused the memory at {}; loops will not find arrays there",
                           address_text(pointer_to(mapping.addresses.begin))));
}

}  // namespace fundal
