#include "comm/engine/plan.hpp"

namespace fundal::mpi {
namespace {

// Packing this much takes a few times as long as the launch and the wait that a stage costs.
constexpr int64_t kStageBytes = 32 * MiB;

std::map<int, int64_t> with_other_ranks(std::map<int, int64_t> bytes_by_peer, int rank) {
  std::erase_if(bytes_by_peer, [&](const auto& entry) { return entry.first == rank || entry.second == 0; });
  return bytes_by_peer;
}

}  // namespace

Plan::Plan(Comm& comm, Pattern pattern, Layout layout)
    : comm_(comm),
      pattern_(std::move(pattern)),
      layout_(std::move(layout)),
      steps_(schedule(pattern_, layout_, comm.rank())),
      traffic_{with_other_ranks(layout_.bytes_to, comm.rank()), with_other_ranks(layout_.bytes_from, comm.rank()), 0,
               pattern_.device(), pattern_.description},
      // The slot after the pattern's is that of the rank's own buffer.
      packing_(in_stages(traffic_.bytes_to, 1, pattern_.slots + 1)),
      unpacking_(in_stages(traffic_.bytes_from, -1, pattern_.slots + 1 + narrow<int>(traffic_.bytes_to.size()))) {
  assign_steps();
}

// Each rank begins with its neighbour in a ring, so that not all send to the same one at once. A direction of -1 gives
// the order in which those messages arrive. On the direct route, stages would overlap nothing.
Plan::Half Plan::in_stages(const std::map<int, int64_t>& bytes_by_peer, int direction, int first_slot) const {
  Half half{std::vector<Stage>(1), {}, std::vector<std::size_t>(bytes_by_peer.size()), first_slot};
  for (const auto& [peer, bytes] : bytes_by_peer) half.parcel_of_peer.emplace(peer, half.parcel_of_peer.size());

  std::vector<std::pair<int, int64_t>> peers(bytes_by_peer.begin(), bytes_by_peer.end());
  const auto is_direct = [&](int peer) { return comm_.routes().may_be_direct(peer); };
  std::ranges::sort(peers, {}, [&](const auto& entry) {
    return std::pair(is_direct(entry.first), (direction * (entry.first - comm_.rank()) + comm_.size()) % comm_.size());
  });
  int64_t bytes_in_stage = 0;
  for (const auto& [peer, bytes] : peers) {
    if (bytes_in_stage >= kStageBytes) {
      half.stages.emplace_back();
      bytes_in_stage = 0;
    }
    if (!is_direct(peer)) bytes_in_stage += bytes;
    half.stages.back().parcels.push_back(half.parcel_of_peer.at(peer));
    half.stage_of_parcel[half.parcel_of_peer.at(peer)] = half.stages.size() - 1;
  }
  return half;
}

// Later waves of the finish wait for the last stage, by which time every parcel has arrived.
void Plan::assign_steps() {
  for (std::size_t number = 0; number < steps_.size(); ++number) {
    const Step& step = steps_[number];
    Half& half = step.is_in_finish ? unpacking_ : packing_;
    int peer = comm_.rank();
    if (step.kind == Step::Kind::pack) peer = pattern_.sends[step.item].peer;
    if (step.kind == Step::Kind::unpack && step.wave == 0) peer = pattern_.receives[step.item].peer;

    std::size_t stage = step.kind == Step::Kind::before ? 0 : half.stages.size() - 1;
    if (peer != comm_.rank()) {
      stage = half.stage_of_parcel[half.parcel_of_peer.at(peer)];
    } else if (step.kind == Step::Kind::pack) {
      own_offsets_[step.item] = traffic_.own_bytes;
      const int64_t bytes = byte_count(pattern_.sends[step.item].packed());
      traffic_.own_bytes += round_up(bytes, bytes >= 4 * KiB ? 256 : 16);
    }
    half.stages[stage].steps.push_back(narrow<int>(number));
  }
}

void Plan::require_capturable(Queue queue) const {
  if (queue.capture == 0) return;
  const auto require = [&](const Operand& array) {
    if (!is_empty(array.view)) comm_.runtime().executor.require_capturable({array.endpoint, array.endpoint}, queue);
  };
  for (const std::vector<Transfer>* transfers : {&pattern_.sends, &pattern_.receives}) {
    for (const Transfer& transfer : *transfers) require(transfer.array);
  }
  for (const std::vector<Move>* moves : {&pattern_.before, &pattern_.after}) {
    for (const Move& move : *moves) require(move.linear && move.linear->has_array() ? move.linear->term : move.dst);
  }
}

void Plan::pack_and_send(Round& round, Bindings& bindings) {
  if (!std::exchange(has_logged_, true)) log_routes(round);
  bindings.set_address(pattern_.slots, round.own().data);
  for (Stage& stage : packing_.stages) {
    enqueue(round, packing_, stage, round.outgoing(), bindings);
    std::vector<Parcel*> parcels;
    parcels.reserve(stage.parcels.size());
    for (const std::size_t parcel : stage.parcels) parcels.push_back(&round.outgoing()[parcel]);
    round.send(parcels);
  }
}

void Plan::receive_and_unpack(Round& round, Bindings& bindings) {
  for (Stage& stage : unpacking_.stages) {
    for (const std::size_t parcel : stage.parcels) round.collect(round.incoming()[parcel]);
    enqueue(round, unpacking_, stage, round.incoming(), bindings);
  }
}

void Plan::enqueue(Round& round, const Half& half, Stage& stage, std::vector<Parcel>& parcels, Bindings& bindings) {
  Words places;
  const auto note_place = [&](const Parcel& parcel) {
    if (parcel.bytes > 0) places.insert(places.end(), {static_cast<int>(parcel.place.space), parcel.place.device});
  };
  for (const std::size_t parcel : stage.parcels) {
    bindings.set_address(half.first_slot + narrow<int>(parcel), parcels[parcel].data);
    if (&stage != &half.stages.back()) note_place(parcels[parcel]);
  }
  if (stage.steps.empty()) return;
  if (&stage == &half.stages.back()) std::ranges::for_each(parcels, note_place);
  note_place(round.own());

  auto program = stage.programs.find(places);
  if (program == stage.programs.end()) {
    Program fresh(comm_.runtime().services);
    fill_program(fresh, round, stage);
    program = stage.programs.emplace(places, std::move(fresh)).first;
  }
  program->second.enqueue(round.queue(), bindings);
}

void Plan::fill_program(Program& program, Round& round, const Stage& stage) const {
  std::map<int, Program::Leader> leaders;
  for (const int number : stage.steps) {
    const Step& step = steps_[static_cast<std::size_t>(number)];
    const Move move = move_for(step, round);
    const auto leader = leaders.find(step.follows);
    const bool follows = leader != leaders.end() && program.follow(leader->second, move);
    const Program::Leader own = follows ? leader->second : program.add(move, step.wave);
    if (move.op != FUNDAL_OP_REPLACE) leaders[number] = own;
  }
}

Move Plan::move_for(const Step& step, Round& round) const {
  if (step.kind == Step::Kind::before) return pattern_.before[step.item];
  if (step.kind == Step::Kind::after) return pattern_.after[step.item];
  const auto in_own_buffer = [&](const Transfer& transfer, std::size_t send) {
    return in_parcel(transfer, round.own(), pattern_.slots, own_offsets_.at(send));
  };
  const auto in_parcel_of = [&](const Transfer& transfer, const Half& half, const std::vector<Parcel>& parcels,
                                int64_t offset) {
    const std::size_t parcel = half.parcel_of_peer.at(transfer.peer);
    return in_parcel(transfer, parcels[parcel], half.first_slot + narrow<int>(parcel), offset);
  };

  if (step.kind == Step::Kind::pack) {
    const Transfer& send = pattern_.sends[step.item];
    Move move{send.peer == comm_.rank()
                  ? in_own_buffer(send, step.item)
                  : in_parcel_of(send, packing_, round.outgoing(), layout_.send_offsets[step.item]),
              send.array};
    if (send.index) move.listing = {send.index, Side::src, send.axis};
    return move;
  }
  const Transfer& receive = pattern_.receives[step.item];
  const Layout::Source source = layout_.sources[step.item];
  if (step.kind == Step::Kind::own) return straight_move(receive, pattern_.sends[source.send]).value();
  Move move{receive.array,
            receive.peer == comm_.rank() ? in_own_buffer(receive, source.send)
                                         : in_parcel_of(receive, unpacking_, round.incoming(), source.offset),
            receive.op};
  if (receive.index) move.listing = {receive.index, Side::dst, receive.axis};
  return move;
}

Slotted Plan::in_parcel(const Transfer& transfer, const Parcel& parcel, int slot, int64_t offset) {
  Slotted result = Bindings::stand_in({{{parcel.place}, std::nullopt}, transfer.packed(), transfer.array.type}, slot);
  result.view.data = pointer_to(address_of(result.view.data) + offset);
  return result;
}

void Plan::log_routes(Round& round) {
  const auto count = [&](Transport::Kind kind, Space space) {
    return std::ranges::count_if(round.outgoing(), [&](const Parcel& parcel) {
      return parcel.transport->kind() == kind && parcel.place.space == space;
    });
  };
  using Kind = Transport::Kind;
  log(LogLevel::info, text("rank {} sends to {} ranks directly, to {} by NCCL, and in messages to {} from device and "
                           "{} from pinned memory",
                           comm_.rank(), count(Kind::direct, Space::device), count(Kind::nccl, Space::device),
                           count(Kind::messages, Space::device), count(Kind::messages, Space::pinned)));
}

std::optional<int> device_of(const Phases& phases) {
  const auto on_device =
      std::ranges::find_if(phases, [](const auto& plan) { return plan->traffic().device.has_value(); });
  return on_device == phases.end() ? std::nullopt : (*on_device)->traffic().device;
}

UnderWay::UnderWay(Member& member, std::shared_ptr<const Phases> phases, Bindings bindings, Timing timing,
                   bool call_returns)
    : phases_(std::move(phases)), bindings_(std::move(bindings)) {
  for (const std::unique_ptr<Plan>& plan : *phases_) plan->require_capturable(timing.queue);
  int phase = 0;
  for (const std::unique_ptr<Plan>& plan : *phases_) {
    const bool is_last = plan == phases_->back();
    plan_ = plan.get();
    round_.emplace(member, plan->traffic(), timing, phase++);
    plan->pack_and_send(*round_, bindings_);
    round_->end_start(is_last && call_returns);
    if (is_last) break;
    begin_finish(timing);
    plan->receive_and_unpack(*round_, bindings_);
    round_->end(false);
  }
}

void UnderWay::end_finish() {
  plan_->receive_and_unpack(*round_, bindings_);
  round_->end(true);
}

void UnderWay::run(Member& member, std::shared_ptr<const Phases> phases, Bindings bindings, Timing timing) {
  UnderWay exchange(member, std::move(phases), std::move(bindings), timing, false);
  exchange.begin_finish(timing);
  exchange.end_finish();
}

}  // namespace fundal::mpi
