#include "memory/pins.hpp"

#include "base/text.hpp"

namespace fundal {

void Pins::pin(int device, void* host, int64_t bytes) {
  const Span span = Span::at(host, bytes);
  const std::scoped_lock lock(mutex_);
  if (const std::optional<LiveRange> other = registry_.overlapping(span)) {
    if (other->purpose == Purpose::pin && other->span() == span) {
      ++counts_[host];
      return;
    }
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} bytes at {} overlap {}", bytes, address_text(host),
         registry_.describe_at(other->address));
  }
  if (pools_.slab_place(span.begin) || backend_.locate(host).place.space != Space::pageable) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} is not ordinary host memory", address_text(host));
  }

  waits_.note_use(device);
  pools_.with_room([&] { backend_.pin(device, host, bytes); });
  registry_.add({{static_cast<std::byte*>(host), bytes, {Space::pinned, device}, Purpose::pin}});
  counts_[host] = 1;
}

void Pins::unpin(void* host) {
  const std::scoped_lock lock(mutex_);
  const auto count = counts_.find(host);
  if (count == counts_.end()) fail(FUNDAL_ERR_NOT_REGISTERED, "no pinned range begins at {}", address_text(host));
  if (count->second > 1) {
    --count->second;
    return;
  }
  // Queued copies may still be using the range, which the program is probably about to free.
  waits_.for_device(FUNDAL_ALL_DEVICES);
  backend_.unpin(registry_.containing(host).value().place.device, host);
  registry_.remove(host, Purpose::pin);
  counts_.erase(count);
}

}  // namespace fundal
