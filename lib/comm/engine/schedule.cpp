#include "comm/engine/schedule.hpp"

#include "operations/accesses.hpp"

namespace fundal::mpi {
namespace {

// Steps have levels, each above those of the steps that it must follow. From this one on they are in the finish.
constexpr int kFinish = 1 << 27;

// Each level has this many waves, for steps that follow another and turn out to need one.
constexpr int kLongestChain = 8;

bool are_same_elements(const View& a, const View& b) {
  return a.data == b.data && same_shape(a, b) && std::equal(a.stride, a.stride + a.rank, b.stride);
}

class Scheduler {
 public:
  Scheduler(const Pattern& pattern, const Layout& layout, int rank)
      : pattern_(pattern), layout_(layout), rank_(rank), is_packed_(pattern.sends.size(), true) {}

  std::vector<Step> steps() && {
    const bool has_own = std::ranges::find(pattern_.receives, rank_, &Transfer::peer) != pattern_.receives.end();
    for (std::size_t k = 0; k < pattern_.before.size(); ++k) add_move(Step::Kind::before, k, pattern_.before[k]);

    for (const Transfer& send : pattern_.sends) {
      send_levels_.push_back(is_empty(send.packed()) ? 0 : accesses_.last_write(send.array).level + 1);
      // What the finish writes comes after all sends anyway.
      const bool may_be_overwritten = has_own || !pattern_.after.empty();
      if (may_be_overwritten && send_levels_.back() > 0) accesses_.note_read(send.array, {send_levels_.back(), 0});
    }
    for (const Transfer& receive : pattern_.receives) {
      if (has_own && !is_empty(receive.packed())) received_.note_write(receive.array, {1, 0});
    }
    for (std::size_t k = 0; k < pattern_.receives.size(); ++k) {
      if (!is_empty(pattern_.receives[k].packed())) add_receive(k);
    }
    for (std::size_t k = 0; k < pattern_.sends.size(); ++k) {
      if (is_packed_[k] && send_levels_[k] > 0) add_step(Step::Kind::pack, k, send_levels_[k]);
    }

    for (std::size_t k = 0; k < pattern_.after.size(); ++k) add_move(Step::Kind::after, k, pattern_.after[k]);
    return std::move(steps_);
  }

 private:
  struct Chain {
    int last;
    int length;
  };

  int add_step(Step::Kind kind, std::size_t item, int level, int place_in_chain = 0, int follows = Step::kNone) {
    const bool is_in_finish = level >= kFinish;
    steps_.push_back(
        {kind, item, is_in_finish, (level - (is_in_finish ? kFinish : 1)) * kLongestChain + place_in_chain, follows});
    return narrow<int>(steps_.size() - 1);
  }

  void add_move(Step::Kind kind, std::size_t item, const Move& move) {
    const bool reads = !move.linear || move.linear->scale != 0;
    const int level = 1 + std::max({accesses_.last_write(move.dst).level, accesses_.last_read(move.dst).level,
                                    reads ? accesses_.last_write(move.src).level : 0});
    const int step = add_step(kind, item, level);
    accesses_.note_write(move.dst, {level, step});
    if (reads) accesses_.note_read(move.src, {level, step});
  }

  void add_receive(std::size_t item) {
    const Transfer& receive = pattern_.receives[item];
    const Accesses::Mark written = accesses_.last_write(receive.array);
    const std::size_t send = layout_.sources[item].send;
    const bool is_straight = receive.peer == rank_ && written.level < kFinish &&
                             received_.last_write(pattern_.sends[send].array).level == 0 &&
                             straight_move(receive, pattern_.sends[send]);
    const Step::Kind kind = is_straight ? Step::Kind::own : Step::Kind::unpack;
    const int earliest =
        is_straight ? std::max(send_levels_[send], accesses_.last_read(receive.array).level + 1) : kFinish;
    if (is_straight) is_packed_[send] = false;

    const bool can_chain = receive.op != FUNDAL_OP_REPLACE && !receive.index;
    const auto chain = can_chain && written.level >= earliest ? chains_.find(written.number) : chains_.end();
    int level = written.level;
    if (chain != chains_.end() && chain->second.length < kLongestChain &&
        are_same_elements(pattern_.receives[steps_[static_cast<std::size_t>(written.number)].item].array.view,
                          receive.array.view)) {
      chain->second.last = add_step(kind, item, level, chain->second.length++, chain->second.last);
    } else {
      level = std::max(earliest, written.level + 1);
      const int step = add_step(kind, item, level);
      accesses_.note_write(receive.array, {level, step});
      if (can_chain) chains_[step] = {step, 1};
    }
    if (is_straight && !pattern_.after.empty()) accesses_.note_read(pattern_.sends[send].array, {level, 0});
  }

  const Pattern& pattern_;
  const Layout& layout_;
  int rank_;
  Accesses accesses_;
  Accesses received_;             // all that any receive writes
  std::vector<int> send_levels_;  // 0 for an empty one
  std::vector<bool> is_packed_;
  std::map<int, Chain> chains_;  // by their first steps
  std::vector<Step> steps_;
};

}  // namespace

std::optional<Move> straight_move(Transfer receive, Transfer send) {
  if (send.index && (receive.index || receive.op != FUNDAL_OP_REPLACE)) return std::nullopt;
  const auto fit = [](Transfer& transfer, const Transfer& other) {
    const std::optional<View> view = transfer.index ? std::nullopt : reshaped(transfer.array.view, other.packed());
    if (view) transfer.array.view = *view;
    return view.has_value();
  };
  if (!fit(send, receive) && !fit(receive, send)) return std::nullopt;
  if (send.index) return Move{receive.array, send.array, receive.op, Listing{send.index, Side::src, send.axis}};
  if (receive.index)
    return Move{receive.array, send.array, receive.op, Listing{receive.index, Side::dst, receive.axis}};
  return Move{receive.array, send.array, receive.op};
}

std::vector<Step> schedule(const Pattern& pattern, const Layout& layout, int rank) {
  return Scheduler(pattern, layout, rank).steps();
}

}  // namespace fundal::mpi
