#include "operations/index.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

template <class Position>
std::vector<int64_t> downloaded(Copier& copier, const View& positions) {
  std::vector<Position> values(static_cast<std::size_t>(positions.extent[0]));
  copier.copy(dense_like(positions, values.data()), positions, std::nullopt);
  return {values.begin(), values.end()};
}

template <class Position>
std::vector<std::byte> as_bytes_of(const std::vector<int64_t>& values) {
  std::vector<std::byte> bytes(values.size() * sizeof(Position));
  std::ranges::transform(values, reinterpret_cast<Position*>(bytes.data()),
                         [](int64_t value) { return static_cast<Position>(value); });
  return bytes;
}

using PositionAndEntry = std::pair<int64_t, int64_t>;

}  // namespace

Index::Index(Copier& copier, const View& positions, int first) : first_(first) {
  validate(positions, "list of positions");
  if (positions.rank != 1 || (positions.element_size != 4 && positions.element_size != 8)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the positions have rank {} and {} bytes each; they must be a rank-1 array of int32 or int64", positions.rank,
         positions.element_size);
  }
  if (first != 0 && first != 1) fail(FUNDAL_ERR_INVALID_ARGUMENT, "positions count from 0 or 1, not from {}", first);

  std::vector<int64_t> values = positions.element_size == 4 ? downloaded<std::int32_t>(copier, positions)
                                                            : downloaded<int64_t>(copier, positions);
  for (int64_t& value : values) {
    if (value < first) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "entry {} of the list is position {}, but positions count from {}",
           size_ + first, value, first);
    }
    value -= first;
    if (value > largest_) {
      largest_ = value;
      place_of_largest_ = size_;
    }
    ++size_;
  }
  is_wide_ = std::max(largest_, size_) > INT32_MAX;
  positions_ = packed(values);
}

void Index::require_within(const View& array, int axis) const {
  if (axis < 0 || axis >= array.rank) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "there is no dim={} (in C, axis {}) in an array of rank {}", int64_t{axis} + 1,
         axis, array.rank);
  }
  const int64_t extent = array.extent[axis];
  if (largest_ < extent) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT,
       "entry {} of the list is position {}, but the indexed array, of shape {}, has {} along dim={} (in C, axis {})",
       place_of_largest_ + first_, largest_ + first_, shape_text(array), extent, axis + 1, axis);
}

Index::Groups Index::groups(Use use, const Runner& runner, Executor& executor) {
  const auto address = [&](List& list) -> const std::byte* {
    if (list.values.empty()) return nullptr;
    const OptionalStream queue = runner.queue();
    if (!queue) return list.values.data();
    Table& table = list.on_device[queue->device];
    if (!table.memory) table = executor.make_table(queue->device, list.values);
    return runner.address(table);
  };

  const std::scoped_lock lock(mutex_);
  if (use == Use::gather) return {{.sources = address(positions_), .are_wide = is_wide_}, size_};
  if (group_count_ < 0) sort_into_groups();
  const bool wants_last = use == Use::replace && group_count_ < size_;
  return {{address(targets_), wants_last ? nullptr : address(starts_), address(wants_last ? last_entries_ : entries_),
           is_wide_},
          group_count_};
}

Index::List Index::packed(const std::vector<int64_t>& values) const {
  int64_t next = 0;
  if (std::ranges::all_of(values, [&](int64_t value) { return value == next++; })) return {};
  return {is_wide_ ? as_bytes_of<int64_t>(values) : as_bytes_of<std::int32_t>(values), {}};
}

int64_t Index::position(int64_t entry) const {
  const std::byte* const values = positions_.values.data();
  if (positions_.values.empty()) return entry;
  return is_wide_ ? load<int64_t>(values + 8 * entry) : load<std::int32_t>(values + 4 * entry);
}

// Sorting also turns scattered writes into scattered reads, which are cheaper.
void Index::sort_into_groups() {
  std::vector<PositionAndEntry> by_position;
  by_position.reserve(static_cast<std::size_t>(size_));
  for (int64_t entry = 0; entry < size_; ++entry) by_position.emplace_back(position(entry), entry);
  if (!std::ranges::is_sorted(by_position)) std::ranges::sort(by_position);

  std::vector<int64_t> targets;
  std::vector<int64_t> starts;
  std::vector<int64_t> entries;
  std::vector<int64_t> last_entries;
  for (const auto& [target, entry] : by_position) {
    if (targets.empty() || targets.back() != target) {
      targets.push_back(target);
      starts.push_back(std::ssize(entries));
      last_entries.emplace_back();
    }
    entries.push_back(entry);
    last_entries.back() = entry;
  }
  starts.push_back(size_);

  targets_ = packed(targets);
  starts_ = packed(starts);
  entries_ = packed(entries);
  if (std::ssize(targets) < size_) last_entries_ = packed(last_entries);
  group_count_ = std::ssize(targets);
}

}  // namespace fundal
