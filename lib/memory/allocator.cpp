#include "memory/allocator.hpp"

#include "base/cleanup.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

void report(const std::vector<std::string>& findings) {
  if (findings.empty()) return;
  std::string message = findings.front();
  for (const std::string& finding : std::span(findings).subspan(1)) message += "; " + finding;
  throw Error(FUNDAL_ERR_CORRUPTED, message);
}

// Where the call has done its job and has no status to spare for what went wrong on the side.
template <class Action>
void warn_on_failure(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == FUNDAL_ERR_CORRUPTED) throw;
    log(LogLevel::warn, error.what());
  }
}

}  // namespace

std::byte* Allocator::allocate(const Request& request) {
  // A graph would replay its work on a block that has long been freed, or is not yet free.
  if (request.stream) require_uncaptured(*request.stream, "allocating");
  const auto start = trace_ != nullptr ? Trace::Clock::now() : Trace::Clock::time_point{};
  Pool::Block* const block = take(request);
  Cleanup undo([&] { pools_.at(request.place).give_back(block); });

  Allocation allocation{
      {block->address, request.bytes, request.place, request.purpose}, block, std::string(request.label)};
  if (checker_ != nullptr) checker_->arm(allocation);
  const LiveRange range = allocation;  // NOLINT(cppcoreguidelines-slicing)
  registry_.add(std::move(allocation));
  undo.cancel();
  if (trace_ != nullptr) record("allocate", start, range, request.label);
  return range.address;
}

void Allocator::free(void* address, OptionalStream stream, Purpose purpose) {
  if (stream) require_uncaptured(*stream, "freeing");
  const auto start = trace_ != nullptr ? Trace::Clock::now() : Trace::Clock::time_point{};
  std::optional<Allocation> allocation = registry_.remove(address, purpose);
  if (!allocation) throw Error(FUNDAL_ERR_NOT_REGISTERED, explain(address));
  table_.forget_block(allocation->span());
  if (trace_ != nullptr) record("free", start, *allocation, allocation->label);

  const Place place = allocation->place;
  Pool& pool = pools_.at(place);
  if (checker_ != nullptr) {
    warn_on_failure([&] { report(checker_->retire(std::move(*allocation))); });
  } else if (!pool.give_back(allocation->block, user_of(place, stream))) {
    return;
  }
  if (!stream) warn_on_failure([&] { pool.shrink(); });
}

void Allocator::check() {
  if (checker_ != nullptr) report(checker_->examine_all());
}

void Allocator::trim() {
  const std::vector<std::string> findings =
      checker_ != nullptr ? checker_->release_retired() : std::vector<std::string>();
  pools_.trim();
  report(findings);
}

std::string Allocator::explain(const void* address) {
  const std::string where = address_text(address);
  if (const std::optional<Allocation> allocation = registry_.containing(address)) {
    if (allocation->address == address) return text("{} is a {}, not an array", where, describe(*allocation));
    return text("{} was not allocated by FUNDAL: it is {} bytes into {}", where,
                address_of(address) - address_of(allocation->address), describe(*allocation));
  }
  const std::string retired = checker_ != nullptr ? checker_->describe_retired(address) : "";
  if (!retired.empty()) return text("{} belongs to {}, which has been freed", where, retired);
  if (pools_.slab_place(address_of(address))) {
    return text("{} is in no live array: it has been freed, or lies past an array's end", where);
  }
  return text("{} was not allocated by FUNDAL, or has been freed", where);
}

Pool::Block* Allocator::take(const Request& request) {
  Pool& pool = pools_.at(request.place);
  const int64_t bytes = request.bytes + (checker_ != nullptr ? 2 * Checker::kGuardBytes : 0);
  // The checker paints outside any stream.
  const Owner user = checker_ != nullptr ? Owner::anyone() : user_of(request.place, request.stream);
  if (Pool::Block* const block = pool.take(bytes, user)) return block;

  // Other pools of the device, and the checker, may be holding memory that nobody uses.
  trim();
  if (Pool::Block* const block = pool.take(bytes, user)) return block;
  out_of_memory(request);
}

void Allocator::out_of_memory(const Request& request) {
  constexpr std::size_t kMostListed = 5;
  const int device = request.place.device;
  const DeviceMemory memory = pools_.memory(device);
  std::string message = text("{} bytes ({}){} not allocated: ", request.bytes, size_text(request.bytes),
                             request.label.empty() ? "" : " for " + label_text(request.label));
  if (request.place.space == Space::pinned) {
    throw Error(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, message + "the host is out of memory that can be pinned");
  }
  message +=
      text("device {} is out of memory, with {} free of {}", device, size_text(memory.free), size_text(memory.total));

  const Pool::Usage usage = pools_.at({Space::device, device}).usage();
  if (usage.reserved > usage.in_use) {
    message += text(", but {} of that lies in gaps between live arrays", size_text(usage.reserved - usage.in_use));
  }

  std::vector<Allocation> largest = registry_.all();
  std::erase_if(largest,
                [&](const Allocation& other) { return !other.place.on_gpu() || other.place.device != device; });
  int64_t live = 0;
  for (const Allocation& allocation : largest) live += allocation.bytes;
  message += text("; {} live allocations hold {}, and other code or processes about {}", largest.size(),
                  size_text(live), size_text(std::max<int64_t>(memory.total - memory.free - live, 0)));
  std::ranges::sort(largest, std::greater<>(), &Allocation::bytes);
  for (std::size_t k = 0; k < std::min(largest.size(), kMostListed); ++k) {
    message += (k == 0 ? "; the largest live allocations are " : ", ") + describe(largest[k]);
  }
  throw Error(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, message);
}

void Allocator::record(std::string_view event, Trace::Clock::time_point start, const LiveRange& range,
                       std::string_view label) {
  const int device = range.place.device;
  trace_->slice(event, start, {{"label", label}, {"bytes", range.bytes}, {"device", int64_t{device}}});
  trace_->counter(text("memory in use on device {}", device), registry_.counts(device).bytes);
}

}  // namespace fundal
