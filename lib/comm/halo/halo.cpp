#include "comm/halo/halo.hpp"

#include "base/required.hpp"
#include "comm/halo/patterns.hpp"

namespace fundal::mpi {
namespace {

// The walls have the slots after it, in their order.
constexpr int kArraySlot = 1;

Bindings bindings_of(const Field& field) {
  Bindings bindings;
  int slot = kArraySlot;
  bindings.set_address(slot, field.array.view.data);
  for (const Wall& wall : field.walls) {
    wall.has_plane() ? bindings.set_address(++slot, wall.term.view.data) : bindings.set_number(++slot, wall.number);
  }
  return bindings;
}

std::vector<Pattern> patterns_of(Field field, int rank) {
  int slot = kArraySlot;
  field.array = Bindings::stand_in(field.array, slot);
  for (Wall& wall : field.walls) wall.term = Bindings::stand_in(wall.term, ++slot);
  std::vector<Pattern> patterns(field.signature.sweeps != 0 ? field.lines.size() : 1);
  add_field(patterns, field, rank);
  for (Pattern& pattern : patterns) {
    pattern.slots = slot + 1;
    pattern.description = field.signature.text();
  }
  return patterns;
}

}  // namespace

void Halo::exchange(const fundal_halo_field* field, bool accumulates, Ordering ordering) {
  submit(ordering, [&](Submission& call) {
    Field checked(call, grid_, required(field, "field"), accumulates);
    started_.require_idle(&checked.array);
    const Timing timing = Timing::of(comm(), call.stream(), ordering.may_return_early(), device_of(checked.array));
    Survey survey(*this, checked);
    complete(survey, checked);
    UnderWay::run(*this, phases_for(checked), bindings_of(checked), timing);
  });
}

void Halo::start(const fundal_halo_field* field, Ordering ordering) {
  submit(ordering, [&](Submission& call) {
    if (field != nullptr) return start_field(call, Field(call, grid_, *field, false), ordering.may_return_early());
    started_.require_idle(nullptr);
    const std::shared_ptr<const Phases> phases = added_.phases(call);
    const Timing timing = Timing::of(comm(), call.stream(), ordering.may_return_early(), device_of(*phases));
    started_.add({std::make_unique<UnderWay>(*this, phases, added_.bindings(), timing, true), std::nullopt});
  });
}

// A start should not wait for its neighbours. Where theirs have always been thick arrays, it leaves its survey for the
// finish to check.
void Halo::start_field(Submission& call, Field field, bool may_return_early) {
  started_.require_idle(&field.array);
  const Timing timing = Timing::of(comm(), call.stream(), may_return_early, device_of(field.array));
  const auto survey = std::make_shared<Survey>(*this, field);

  const auto is_thick = [](const Line& line) { return line.ranks == 1 || line.cells >= line.reach(); };
  const bool waits_anyway = comm().routes().nccl() != nullptr || field.signature.sweeps != 0;
  bool can_assume = !has_met_slim_neighbour_ && !waits_anyway && std::ranges::all_of(field.lines, is_thick);
  if (can_assume) {
    Survey::assume_thick_neighbours(field.lines);
    can_assume = plans_.contains(key_of(field));
  }
  std::function<void()> check;
  if (can_assume) {
    check = [this, survey] {
      survey->meet_neighbours();
      has_met_slim_neighbour_ = has_met_slim_neighbour_ || !survey->has_cells_to_spare();
      survey->require_thick_neighbours();
    };
  } else {
    for (Line& line : field.lines) line.beyond = {};
    complete(*survey, field);
  }
  started_.add(
      {std::make_unique<UnderWay>(*this, phases_for(field), bindings_of(field), timing, true), field.array, check});
}

void Halo::finish(const View* array, fundal_type type, Ordering ordering) {
  submit(ordering, [&](Submission& call) { started_.finish(comm(), call, array, type, ordering.may_return_early()); });
}

void Halo::complete(Survey& survey, Field& field) {
  survey.meet_neighbours();
  has_met_slim_neighbour_ = has_met_slim_neighbour_ || !survey.has_cells_to_spare();
  survey.look_beyond(field.lines);
}

std::shared_ptr<const Phases> Halo::phases_for(const Field& field) {
  return plans_.find_or(key_of(field), [&] { return phases_of(comm(), patterns_of(field, comm().rank())); });
}

// Adding is rare, so it votes after each step, and a refusal reaches all ranks at once.
void Halo::add(const fundal_halo_field* field) {
  std::optional<Field> checked;
  std::optional<Survey> survey;
  const auto step = [&](const std::function<void()>& action) {
    std::optional<Error> failure;
    call([&] {
      commit();
      failure = failure_of(action);
    });
    if (failure && checked) failure = with_label(*failure, comm().runtime().locator.label_of(checked->array.view));
    voted_call([&] { comm().vote({failure, "adding an array"}); });
  };
  step([&] {
    started_.require_idle(nullptr);
    Submission::run(services(), std::nullopt,
                    [&](Submission& call) { checked.emplace(call, grid_, required(field, "field"), false); });
  });
  step([&] { survey.emplace(*this, *checked).meet_neighbours(); });
  step([&] {
    survey->look_beyond(checked->lines);
    patterns_of(*checked, comm().rank());  // for the refusals of walls
  });
  added_.add(std::move(*checked));
}

void Halo::remove(const void* named) {
  voted_call([&] {
    comm().together([&] { started_.require_idle(nullptr); });
    added_.remove(named);
  });
}

}  // namespace fundal::mpi
