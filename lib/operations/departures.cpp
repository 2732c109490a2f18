#include "operations/departures.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

int64_t entry_of(const List& on_host, bool is_wide, int64_t k) {
  if (on_host.data == nullptr) return k;
  return is_wide ? load<int64_t>(on_host.data + 8 * k) : load<std::int32_t>(on_host.data + 4 * k);
}

// Each party's index is a stretch of the one sorted list.
std::vector<Party> parties_of(const Services& services, const GroupedList& by_rank, const SurveyedList& leaving) {
  const bool is_wide = leaving.is_wide;
  const List ranks = downloaded(services.executor, by_rank.targets, by_rank.groups, is_wide);
  const List starts = downloaded(services.executor, by_rank.starts, by_rank.groups + 1, is_wide);
  std::vector<Party> parties;
  for (int64_t k = 0; k < by_rank.groups; ++k) {
    const int64_t first = entry_of(starts, is_wide, k);
    const int64_t items = entry_of(starts, is_wide, k + 1) - first;
    parties.push_back({narrow<int>(entry_of(ranks, is_wide, k)), items, nullptr, first});
    if (by_rank.entries.data == nullptr) continue;
    List stretch = by_rank.entries;
    stretch.data += first * position_bytes(is_wide);
    parties.back().index = std::make_shared<Index>(services, SurveyedList{stretch, items, is_wide, leaving.survey}, 1);
  }
  return parties;
}

}  // namespace

Departures plan_departures(Submission& call, const View& to, int own_rank, int ranks) {
  const Operand destinations = integer_list(call, to, "list of ranks");
  SurveyedList staying;
  SurveyedList leaving;
  SurveyedList their_ranks;
  GroupedList by_rank;
  ListMaker::beside(call, destinations, [&](ListMaker& maker, const Integers& values) {
    leaving = maker.select(values, {0, own_rank, false}, ListMaker::Largest::bounded);
    their_ranks = maker.copy(values, 0, ranks - 1, &leaving);
    if (their_ranks.survey.first_bad != Survey::kNone) return;
    by_rank = maker.group(their_ranks, leaving.list);
    staying = maker.select(values, {0, own_rank, true}, ListMaker::Largest::bounded);
  });

  Executor& executor = call.services().executor;
  if (const int64_t bad = their_ranks.survey.first_bad; bad != Survey::kNone) {
    const int64_t item = leaving.list.data == nullptr ? bad : value_at(executor, leaving.list, leaving.is_wide, bad);
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "item {} (in C, {}) goes to rank {}, but the ranks are 0 to {}", item + 1, item,
         value_at(call, destinations, item), ranks - 1);
  }
  return {to.extent[0], std::make_shared<Index>(call.services(), staying, 1),
          parties_of(call.services(), by_rank, leaving)};
}

}  // namespace fundal
