#include "comm/failures.hpp"

#include <algorithm>

#include "base/cleanup.hpp"
#include "base/text.hpp"

namespace fundal::mpi {

int64_t Failures::enrol(const char* kind) {
  members_.emplace(++last_member_, Standing{kind});
  return last_member_;
}

void Failures::require_not_ended(int64_t member) const {
  if (const std::optional<Error>& ending = members_.at(member).ending) throw Error(*ending);
}

int64_t Failures::begin_call(int64_t member) {
  require_not_ended(member);
  Standing& standing = members_.at(member);
  standing.is_committed = false;
  return ++standing.calls;
}

void Failures::commit(int64_t member) {
  require_hope_for_call(member);
  members_.at(member).is_committed = true;
}

void Failures::give_up(int64_t member, const Error& error) {
  Standing& standing = members_.at(member);
  if (post_.size() == 1) return;
  if (breach_) {
    standing.ending = breach_->error;
    return;
  }
  const Call call(member, standing.calls);
  // A rank that merely echoes another's refusal could as well have gone past it. With an exchange under way, the
  // program must not have to guess which, and so whether to finish it.
  const bool is_echo = !std::string_view(error.what()).starts_with(text("on rank {},", post_.rank()));
  const bool is_refusal = !standing.is_committed && !is_voting_ && (!is_echo || standing.rounds_under_way == 0);
  tell_all(call, {error, is_voting_ ? votes_ - 1 : votes_}, is_refusal);
  if (is_refusal) refusals_.at(call).is_ours = true;
  judge_refusals();
}

std::string Failures::present_call_text(int64_t member) const {
  const Standing& standing = members_.at(member);
  return text("call {} of the {} that was object {} on the communicator", standing.calls, standing.kind, member);
}

void Failures::require_hope_for_call(int64_t member) const {
  if (breach_) throw Error(breach_->error);
  const auto refusal = refusals_.find({member, members_.at(member).calls});
  if (refusal != refusals_.end()) throw Error(refusal->second.first.error);
}

bool Failures::may_vote() const {
  if (breach_) throw Error(breach_->error);
  return std::ranges::none_of(refusals_, [](const auto& refusal) { return refusal.second.is_ours; });
}

int64_t Failures::begin_vote() {
  ++votes_;
  is_voting_ = true;
  judge_refusals();
  return votes_;
}

// A vote that the failing rank had joined still ends on every rank.
void Failures::require_hope_for_vote() const {
  if (breach_ && breach_->votes < votes_) throw Error(breach_->error);
}

void Failures::read_notices() {
  while (const std::optional<Post::Letter> letter = post_.take_any(Subject::notice)) {
    Reader reader(letter->words);
    const int64_t votes = reader.word();
    hear({letter->from.owner, letter->from.number}, {reader.error(), votes}, letter->from.part != 0);
  }
  judge_refusals();
}

void Failures::tell_all(Call call, const Notice& notice, bool is_refusal) {
  Words words{notice.votes};
  append_error(words, notice.error);
  for (int peer = 0; peer < post_.size(); ++peer) {
    if (peer == post_.rank()) continue;
    best_effort([&] { post_.send({Subject::notice, call.first, call.second, is_refusal ? 1 : 0, peer}, words); });
  }
  ++notices_sent_;
  hear(call, notice, is_refusal);
}

void Failures::hear(Call call, const Notice& notice, bool is_refusal) {
  ++notices_heard_;
  if (is_refusal) {
    ++refusals_.try_emplace(call, Refusal{notice}).first->second.ranks;
  } else {
    breach(call.first, notice);
  }
}

void Failures::judge_refusals() {
  for (auto next = refusals_.begin(); next != refusals_.end() && !breach_;) {
    const auto& [call, refusal] = *next++;
    const auto [member, number] = call;
    if (refusal.ranks == post_.size()) {
      post_.discard(member, number);
      refusals_.erase({member, number});
    } else if (!refusal.is_ours) {
      const Standing& standing = members_.at(member);
      const bool has_gone_past = number < standing.calls || (number == standing.calls && standing.is_committed);
      if (has_gone_past || refusal.first.votes < votes_) tell_all(call, refusal.first, false);
    }
  }
}

void Failures::breach(int64_t member, const Notice& notice) {
  Standing& standing = members_.at(member);
  const Error error(notice.error.status(),
                    text("{}. Not all ranks saw that at once, so all must destroy the {} before they go on",
                         notice.error.what(), standing.kind));
  if (!standing.ending) standing.ending = error;
  if (!breach_ || notice.votes < breach_->votes) breach_ = {error, notice.votes};
}

Words Failures::standings() const {
  Words words;
  for (const auto& [member, standing] : members_) {
    const auto refusal = refusals_.lower_bound({member, 0});
    const bool is_refused = refusal != refusals_.end() && refusal->first.first == member;
    const bool is_involved = standing.ending || standing.rounds_under_way > 0 || is_refused;
    words.insert(words.end(), {is_involved ? 1 : 0, standing.calls, -standing.calls});
  }
  return words;
}

void Failures::recover(const Words& highest_standings) {
  Reader reader(highest_standings);
  for (auto& [member, standing] : members_) {
    const std::span<const int64_t> highest = reader.words(3);
    if (standing.ending || (highest[0] == 0 && highest[1] == -highest[2])) continue;
    standing.ending = Error(FUNDAL_ERR_MEMCPY_FAILED,
                            text("a failure on its communicator has ended the {}; destroy it", standing.kind));
  }
  refusals_.clear();
  breach_.reset();
  is_voting_ = false;
  votes_ = notices_sent_ = notices_heard_ = 0;
}

}  // namespace fundal::mpi
