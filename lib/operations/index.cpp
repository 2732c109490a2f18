#include "operations/index.hpp"

#include <bit>

#include "base/text.hpp"

namespace fundal {
namespace {

// The CPU sorts a list of up to this length in less time than a GPU takes to launch the passes.
constexpr int64_t kLongestHostSort = 2048;

// For work that must be done now, while the call's own stream is being captured.
class SideStream {
 public:
  SideStream(const Services& services, int device)
      : services_(services), queue_{device, services.pools.with_room([&] {
                                      return services.backend.create_stream(device, FUNDAL_STREAM_NON_BLOCKING, 0);
                                    })} {}
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() {
    best_effort([&] {
      services_.pools.forget(queue_, false);
      services_.backend.destroy_stream(queue_);
    });
  }

  [[nodiscard]] Queue queue() const { return queue_; }

 private:
  const Services& services_;
  Queue queue_;
};

template <class Position>
std::pair<int64_t, int64_t> first_from(const std::byte* list, int64_t least) {
  const auto* const positions = reinterpret_cast<const Position*>(list);
  int64_t entry = 0;
  while (positions[entry] < least) ++entry;
  return {entry, positions[entry]};
}

}  // namespace

Operand integer_list(Submission& call, const View& view, const char* role, bool is_mask) {
  validate(view, role);
  const std::size_t bytes = view.element_size;
  if (view.rank != 1 || !std::has_single_bit(bytes) || bytes > 8 || (bytes < 4 && !is_mask)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} has rank {} and elements of {} bytes; it must be a rank-1 array of {}",
         role, view.rank, bytes, is_mask ? "elements of 1, 2, 4 or 8 bytes" : "int32 or int64");
  }
  const auto alignment = address_of(view.data) | (view.extent[0] > 1 ? view.stride[0] : 0);
  if (is_empty(view) || alignment % element_size(view) == 0) {
    return call.source(view, FUNDAL_TYPE_INT8 + std::countr_zero(bytes), role);
  }
  const Operand packed = call.source(view, FUNDAL_TYPE_OTHER, role);
  return call.copy_beside(packed, packed.endpoint);
}

int64_t value_at(Submission& call, const Operand& integers, int64_t entry) {
  auto* const value = static_cast<std::byte*>(integers.section(0, entry, entry + 1).view.data);
  return value_at(call.services().executor, {value, integers.endpoint}, integers.view.element_size == 8, 0);
}

void require_axis(const View& array, int axis) {
  if (axis >= 0 && axis < array.rank) return;
  const int64_t dim = int64_t{axis} + 1;
  // A dim from Fortran, or an axis from C, may be an op that has slipped.
  constexpr std::array kOps{"REPLACE", "SUM", "MIN", "MAX", "MAXABS"};
  if (dim >= FUNDAL_OP_REPLACE && dim <= FUNDAL_OP_MAXABS) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "dim={} (in C, axis {}) is a FUNDAL_OP_ constant in the wrong place; in Fortran, write op=FUNDAL_OP_{}", dim,
         axis, kOps.at(static_cast<std::size_t>(dim - FUNDAL_OP_REPLACE)));
  }
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "there is no dim={} (in C, axis {}) in an array of rank {}{}", dim, axis,
       array.rank, dim == 0 ? "; if that argument is meant for the status, write ierr=" : "");
}

std::shared_ptr<Index> Index::of_positions(Submission& call, const View& positions, int first) {
  const Operand values = integer_list(call, positions, "list of positions");
  if (first != 0 && first != 1) fail(FUNDAL_ERR_INVALID_ARGUMENT, "positions count from 0 or 1, not from {}", first);
  SurveyedList list;
  ListMaker::beside(call, values,
                    [&](ListMaker& maker, const Integers& integers) { list = maker.copy(integers, first, INT64_MAX); });
  if (const int64_t entry = list.survey.first_bad; entry != Survey::kNone) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "entry {} of the list is position {}, but positions count from {}", entry + first,
         value_at(call, values, entry), first);
  }
  return std::make_shared<Index>(call.services(), std::move(list), first);
}

std::shared_ptr<Index> Index::of_mask(Submission& call, const View& mask) {
  SurveyedList list;
  ListMaker::beside(call, integer_list(call, mask, "mask", true), [&](ListMaker& maker, const Integers& integers) {
    list = maker.select(integers, {INT64_MIN, 0, false}, ListMaker::Largest::found);
  });
  return std::make_shared<Index>(call.services(), std::move(list), 1);
}

Index::Index(const Services& services, SurveyedList positions, int first)
    : services_(services),
      first_(first),
      size_(positions.size),
      is_wide_(positions.is_wide),
      survey_(positions.survey) {
  const bool counts_up = rises() && survey_.largest == size_ - 1;
  if (!counts_up) positions_ = {std::move(positions.list), size_};
}

void Index::require_within(const View& array, int axis) const {
  require_axis(array, axis);
  const int64_t extent = array.extent[axis];
  if (survey_.largest < extent) return;

  const std::scoped_lock lock(mutex_);
  const std::byte* const list = on_host(positions_).data;
  const auto [entry, position] = list == nullptr ? std::pair(extent, extent)
                                 : is_wide_      ? first_from<int64_t>(list, extent)
                                                 : first_from<std::int32_t>(list, extent);
  fail(FUNDAL_ERR_INVALID_ARGUMENT,
       "entry {} of the list is position {}, but the indexed array, of shape {}, has {} along dim={} (in C, axis {})",
       entry + first_, position + first_, shape_text(array), extent, axis + 1, axis);
}

bool Index::is_grouped() const {
  const std::scoped_lock lock(mutex_);
  return rises() || group_count_ >= 0;
}

Index::Groups Index::groups(Use use, const Runner& runner, Executor& executor) {
  const auto at = [&](Copies& list) { return address(list, runner, executor); };
  const std::scoped_lock lock(mutex_);
  if (use == Use::gather) return {{.sources = at(positions_), .are_wide = is_wide_}, size_};
  if (rises()) return {{.targets = at(positions_), .are_wide = is_wide_}, size_};
  if (group_count_ < 0) sort_into_groups(runner);
  const bool wants_last = use == Use::replace && group_count_ < size_;
  return {{at(targets_), wants_last ? nullptr : at(starts_), at(wants_last ? last_entries_ : entries_), is_wide_},
          group_count_};
}

const List& Index::on_host(Copies& list) const {
  if (!services_.backend.traits().has_own_memory) return list.made;
  if (list.on_host.data == nullptr) list.on_host = downloaded(services_.executor, list.made, list.size, is_wide_);
  return list.on_host;
}

const std::byte* Index::address(Copies& list, const Runner& runner, Executor& executor) const {
  if (list.made.data == nullptr) return nullptr;
  const Place home = list.made.end.place;
  const OptionalStream queue = runner.queue();
  if (runner.is_cpu() || (home.space != Space::pageable && home.device == queue->device)) {
    const List& here = runner.is_cpu() ? on_host(list) : list.made;
    runner.keep(here.owner);
    return runner.address(here.data, here.end.place);
  }
  Table& table = list.on_device[queue->device];
  if (!table.memory) {
    const auto bytes = static_cast<std::size_t>(list.size * position_bytes(is_wide_));
    table = executor.make_table(queue->device, {on_host(list).data, bytes});
  }
  return runner.address(table);
}

// Sorting also turns scattered writes into scattered reads, which are cheaper.
void Index::sort_into_groups(const Runner& runner) {
  const bool is_short = positions_.made.end.place.space == Space::pageable && size_ <= kLongestHostSort;
  OptionalStream queue = runner.is_cpu() || is_short ? std::nullopt : runner.queue();
  std::optional<SideStream> side;
  if (queue && queue->capture != 0) queue = side.emplace(services_, queue->device).queue();
  const Runner sorter = services_.executor.runner_on(queue);

  // The result shares nothing with these, as they do not rise.
  const List positions{const_cast<std::byte*>(address(positions_, sorter, services_.executor)), {}};
  const GroupedList made = ListMaker(services_, sorter).group({positions, size_, is_wide_, survey_});

  const int64_t groups = made.groups;
  targets_ = {made.targets, groups};
  starts_ = {made.starts, groups + 1};
  entries_ = {made.entries, size_};
  last_entries_ = {made.last_entries, groups};
  group_count_ = groups;
}

}  // namespace fundal
