// How a failure on one rank reaches the others, at no cost while there is none.
//
// The calls of each member of a communicator are numbered, and so are its votes. A rank whose call fails sends every
// rank a notice. If the call had not yet committed itself by sending data, that is a refusal. One that all ranks make
// is forgotten. Any other failure breaks the communicator: every wait and call on it fails, until all ranks meet to
// destroy or create something. The members that were involved then stay ended.
#pragma once

#include "comm/post.hpp"

namespace fundal::mpi {

class Failures {
 public:
  explicit Failures(Post& post) : post_(post) {}

  // All ranks enrol in the same order, so a member has the same number on each. `kind` is what messages call it.
  int64_t enrol(const char* kind);
  void withdraw(int64_t member) { members_.erase(member); }
  [[nodiscard]] std::size_t member_count() const { return members_.size(); }

  [[nodiscard]] bool has_ended(int64_t member) const { return members_.at(member).ending.has_value(); }
  void require_not_ended(int64_t member) const;
  int& rounds_under_way(int64_t member) { return members_.at(member).rounds_under_way; }

  // A call is begun, and then committed or given up; one that has committed may still be given up.
  int64_t begin_call(int64_t member);
  void commit(int64_t member);
  void give_up(int64_t member, const Error& error);

  // "call 17 of the halo that was object 2 on the communicator"
  [[nodiscard]] std::string present_call_text(int64_t member) const;

  // Throws what keeps the member's present call from ever ending.
  void require_hope_for_call(int64_t member) const;

  // A vote may begin once this rank knows the fate of its refusals.
  [[nodiscard]] bool may_vote() const;
  int64_t begin_vote();
  void end_vote() { is_voting_ = false; }
  void require_hope_for_vote() const;

  void read_notices();
  [[nodiscard]] bool is_broken() const { return breach_.has_value(); }

  // These serve Comm::meet.
  [[nodiscard]] int64_t notices_sent() const { return notices_sent_; }
  [[nodiscard]] int64_t notices_heard() const { return notices_heard_; }
  [[nodiscard]] bool is_troubled() const { return breach_ || !refusals_.empty(); }
  [[nodiscard]] Words standings() const;
  void recover(const Words& highest_standings);

 private:
  using Call = std::pair<int64_t, int64_t>;  // a member, and the number of its call

  struct Standing {
    const char* kind;
    int64_t calls = 0;
    bool is_committed = true;
    int rounds_under_way = 0;
    std::optional<Error> ending = std::nullopt;
  };

  struct Notice {
    Error error;
    int64_t votes;  // that its rank has seen through. It has no part in a later one
  };

  struct Refusal {
    Notice first;
    int ranks = 0;
    bool is_ours = false;
  };

  void tell_all(Call call, const Notice& notice, bool is_refusal);
  void hear(Call call, const Notice& notice, bool is_refusal);
  void judge_refusals();
  void breach(int64_t member, const Notice& notice);

  Post& post_;
  std::map<int64_t, Standing> members_;
  int64_t last_member_ = 0;
  int64_t votes_ = 0;
  bool is_voting_ = false;
  std::map<Call, Refusal> refusals_;
  std::optional<Notice> breach_;
  int64_t notices_sent_ = 0;
  int64_t notices_heard_ = 0;  // our own too
};

}  // namespace fundal::mpi
