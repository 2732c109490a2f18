#include "operations/submission.hpp"

#include "base/text.hpp"
#include "views/overlap.hpp"

namespace fundal {
namespace {

std::string_view name_of(Space space) {
  constexpr std::array names{"device", "pinned", "managed", "pageable"};
  return names.at(static_cast<std::size_t>(space));
}

}  // namespace

Operand Submission::source(const View& view, fundal_type type, const char* role, Meaning meaning) {
  named_.reserve(4);
  Named& named = named_.emplace_back(Named{role, view.data, std::nullopt});
  Operand operand = find_operand(services_, view, type, role, meaning);
  named = {role, operand.view.data, operand.allocation};
  return operand;
}

Operand Submission::destination(const View& view, fundal_type type, const char* role, Meaning meaning) {
  Operand operand = source(view, type, role, meaning);
  if (!is_contiguous(view)) require_distinct_destination(simplified(view, view));
  return operand;
}

void Submission::use(Dependencies& kept, const char* since) {
  kept.require_live(since);
  if (stream_ && stream_->capture != 0) kept_.push_back(&kept);
}

Operand Submission::temporary(const View& shape, fundal_type type, Endpoint neighbour) {
  services_.executor.require_capturable({neighbour, neighbour}, stream_);
  Temporary memory = services_.executor.temporary_beside(neighbour, byte_count(shape), stream_);
  lent_.push_back(std::move(memory.owner));
  return {{memory.end, std::nullopt}, dense_like(shape, memory.data), type};
}

Operand Submission::copy_beside(const Operand& array, Endpoint neighbour) {
  services_.executor.require_capturable({neighbour, array.endpoint}, stream_);
  Operand result = temporary(array.view, array.type, neighbour);
  copy(result, array);
  return result;
}

void Submission::copy(const Operand& dst, const Operand& src, Conversion conversion) {
  if (is_empty(dst.view)) return;
  traced("copy", dst, &src, [&] {
    services_.executor.copy(simplified(dst.view, src.view, conversion), {dst.endpoint, src.endpoint}, stream_);
  });
}

void Submission::fill(const Operand& dst, std::span<const std::byte> element) {
  if (is_empty(dst.view)) return;
  traced("fill", dst, nullptr,
         [&] { services_.executor.fill(simplified(dst.view, dst.view), dst.endpoint, element, stream_); });
}

template <class Action>
void Submission::traced(const char* event, const Operand& dst, const Operand* src, Action action) {
  Trace* const trace = services_.trace;
  const auto start = trace != nullptr ? Trace::Clock::now() : Trace::Clock::time_point{};
  try {
    action();
  } catch (const Error& error) {
    if (error.status() != FUNDAL_ERR_BACKEND) throw;
    throw Error(FUNDAL_ERR_MEMCPY_FAILED, error.what());
  }
  const Operand& read = src != nullptr ? *src : dst;
  const bool finished = blocks({dst.endpoint, read.endpoint});
  if (finished) has_waited_ = true;
  if (trace == nullptr) return;

  const int64_t bytes = byte_count(read.view);
  const double nanoseconds = std::chrono::duration<double, std::nano>(Trace::Clock::now() - start).count();
  const Trace::Field rate = finished ? Trace::Field{"GB/s", static_cast<double>(bytes) / std::max(nanoseconds, 1.0)}
                                     : Trace::Field{"queued", std::string_view("on a stream")};
  trace->slice(event, start,
               {{"bytes", bytes},
                rate,
                {"to", name_of(dst.place().space)},
                {"from", src != nullptr ? name_of(src->place().space) : "a value"},
                {"destination", services_.locator.label_of(dst.view)},
                {"source", src != nullptr ? services_.locator.label_of(src->view) : ""}});
}

Error Submission::with_labels(const Error& error) const {
  const std::string_view cause = error.what();
  const auto mentions = [&](const std::string& words) { return cause.find(words) != std::string_view::npos; };
  std::string message(cause);
  for (const Named& named : named_) {
    const std::optional<Allocation> allocation = services_.registry.containing(named.address);
    const std::string opening = text("; the {} is in ", named.role);
    // A failure that another rank reports has named that rank's array already.
    if (allocation && !mentions(describe(*allocation)) && !mentions(opening))
      message += opening + describe(*allocation);
  }
  return {error.status(), message};
}

void Submission::tell_graph() {
  if (!stream_ || stream_->capture == 0) return;
  for (const Named& named : named_) services_.graphs.note_use(stream_, Location{{}, named.allocation});
  for (const Dependencies* kept : kept_) services_.graphs.note_use(stream_, *kept);
}

}  // namespace fundal
