#include "comm/halo/added_fields.hpp"

#include "comm/engine/plans_by_shape.hpp"
#include "comm/halo/patterns.hpp"

namespace fundal::mpi {
namespace {

constexpr int64_t kNone = INT64_MAX;

}  // namespace

void AddedFields::for_each_array(Field& field, const std::function<void(const void*, Operand&)>& action) {
  action(field.named, field.array);
  for (Wall& wall : field.walls) {
    if (wall.has_plane()) action(wall.named, wall.term);
  }
}

void AddedFields::add(Field field) {
  for_each_array(field, [&](const void* named, const Operand& array) { arrays_.add(named, array); });
  const int64_t number = additions_++;
  if (!is_empty(field.array.view)) by_address_.emplace(field.named, number);
  by_allocation_.emplace(serial_of(field.array), number);
  std::string label = comm_.runtime().locator.label_of(field.array.view);
  entries_.emplace(number, Entry{std::move(field), std::move(label)});
  phases_.reset();
}

int64_t AddedFields::oldest_freed() {
  // Allocations are numbered in order too, and the first that still has a field will do.
  for (const auto& [serial, dependency] : arrays_.freed()) {
    const auto found = by_allocation_.lower_bound({serial, 0});
    if (found != by_allocation_.end() && found->first == serial) return found->second;
  }
  return kNone;
}

// A new array may have the address of one that has been freed, and is then the one that is meant.
int64_t AddedFields::oldest_at(const void* named) {
  int64_t oldest = kNone;
  for (auto at = by_address_.lower_bound({named, 0}); at != by_address_.end() && at->first == named; ++at) {
    if (!arrays_.freed().contains(serial_of(entries_.at(at->second).field.array))) return at->second;
    oldest = std::min(oldest, at->second);
  }
  return oldest;
}

// A rank whose array is empty or has gone cannot name it, and follows those that can.
void AddedFields::remove(const void* named) {
  const int64_t found = oldest_at(named);
  std::array<int64_t, 3> highest{found == kNone ? -1 : found, -found, -oldest_freed()};
  comm_.vote({.choices = "removing an array", .words = highest});
  const auto [last_named, minus_first_named, minus_first_freed] = highest;
  if (last_named >= 0 && last_named != -minus_first_named)
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the ranks name different arrays");
  const auto entry = entries_.find(last_named >= 0 ? last_named : -minus_first_freed);
  if (entry == entries_.end()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the array has not been added; one that is not from this library must be removed before it is deallocated");
  }

  Field& field = entry->second.field;
  for_each_array(field, [&](const void* address, const Operand& array) { arrays_.remove(address, array); });
  by_address_.erase({field.named, entry->first});
  by_allocation_.erase({serial_of(field.array), entry->first});
  entries_.erase(entry);
  phases_.reset();
}

std::shared_ptr<const Phases> AddedFields::phases(Submission& call) {
  if (entries_.empty()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "no array has been added; add one, or give start an array");
  if (arrays_.have_moved()) {
    for (auto& [number, entry] : entries_) {
      by_allocation_.erase({serial_of(entry.field.array), number});
      for_each_array(entry.field, [&](const void* named, Operand& array) { arrays_.update(named, array); });
      by_allocation_.emplace(serial_of(entry.field.array), number);
    }
    phases_.reset();
  }
  if (!arrays_.freed().empty()) require_live_planes();
  arrays_.use_in(call);
  if (!phases_) plan();
  return phases_;
}

void AddedFields::require_live_planes() {
  const Dependencies::BySerial& freed = arrays_.freed();
  for (const auto& [number, entry] : entries_) {
    for (const Wall& wall : entry.field.walls) {
      const auto plane = freed.find(serial_of(wall.term));
      if (plane == freed.end()) continue;
      fail(FUNDAL_ERR_NOT_REGISTERED, "at {}{}, the plane, {}, has been freed, resized or replaced since it was added",
           Field::wall_name(wall.dim, wall.side), label_suffix(entry.label), plane->second.description);
    }
  }
}

void AddedFields::plan() {
  const auto sweeps = [](const auto& entry) { return entry.second.field.signature.sweeps != 0; };
  std::vector<Pattern> patterns(std::ranges::any_of(entries_, sweeps) ? entries_.begin()->second.field.lines.size()
                                                                      : 1);
  // Walls with the same number share its slot.
  std::map<int64_t, int> slots_of_numbers;
  for (auto& [number, entry] : entries_) {
    for (Wall& wall : entry.field.walls) {
      if (wall.has_plane()) continue;
      wall.term.slot =
          slots_of_numbers.emplace(std::bit_cast<int64_t>(wall.number), slots_of_numbers.size() + 1).first->second;
      bindings_.set_number(wall.term.slot, wall.number);
    }
    add_field(patterns, entry.field, comm_.rank());
  }
  for (Pattern& pattern : patterns) {
    pattern.slots = narrow<int>(slots_of_numbers.size() + 1);
    pattern.description = "the added arrays";
  }
  phases_ = phases_of(comm_, std::move(patterns));
}

}  // namespace fundal::mpi
