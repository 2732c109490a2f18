#include "comm/schedule.hpp"

#include <algorithm>
#include <utility>

#include "views/overlap_tree.hpp"

namespace fundal::mpi {
namespace {

// Packing this much takes a few times as long as the launch and the wait that a stage costs.
constexpr int64_t kStageBytes = 32 * MiB;

// Each rank begins with its neighbour in a ring, so that not all send to the same one at once. A direction of -1 gives
// the order in which those messages arrive.
std::vector<Stage> in_stages(const Communicator& comm, const std::map<int, int64_t>& bytes_by_peer, int direction,
                             const std::function<bool(int)>& is_direct) {
  std::vector<std::pair<int, int64_t>> peers(bytes_by_peer.begin(), bytes_by_peer.end());
  const auto needs_message = [&](int peer) { return peer != comm.rank() && !is_direct(peer); };
  std::ranges::sort(peers, {}, [&](const auto& entry) {
    return std::pair(!needs_message(entry.first),
                     (direction * (entry.first - comm.rank()) + comm.size()) % comm.size());
  });
  std::vector<Stage> stages(1);
  int64_t bytes_in_stage = 0;
  for (const auto& [peer, bytes] : peers) {
    if (bytes_in_stage >= kStageBytes) {
      stages.emplace_back();
      bytes_in_stage = 0;
    }
    if (needs_message(peer)) bytes_in_stage += bytes;
    if (peer != comm.rank()) stages.back().push_back(peer);
  }
  return stages;
}

std::map<int, Work*> work_by_peer(int rank, const std::vector<Stage>& stages, std::vector<Work>& works) {
  std::map<int, Work*> result{{rank, &works.back()}};
  for (std::size_t k = 0; k < stages.size(); ++k) {
    for (const int peer : stages[k]) result[peer] = &works[k];
  }
  return result;
}

// Receives run in waves. One that shares no element with a send or an earlier receive is in wave 1, and can run at any
// time. Any other comes in a wave after all those that it meets.
std::vector<int> waves_of_receives(const Pattern& pattern) {
  std::vector<const View*> views;
  views.reserve(pattern.receives.size() + pattern.sends.size());
  for (const Transfer& receive : pattern.receives) views.push_back(&receive.array.view);
  for (const Transfer& send : pattern.sends) views.push_back(&send.array.view);
  OverlapTree tree(views);
  for (std::size_t send = pattern.receives.size(); send < views.size(); ++send) tree.mark(send, 1);

  std::vector<int> waves;
  for (std::size_t receive = 0; receive < pattern.receives.size(); ++receive) {
    waves.push_back(tree.highest_overlapping(receive) + 1);
    tree.mark(receive, waves.back());
  }
  return waves;
}

// Adds a send and its receive as one copy, if their shapes and indices allow that.
bool add_directly(Work& work, Transfer receive, Transfer send) {
  if (send.index && (receive.index || receive.op != FUNDAL_OP_REPLACE)) return false;
  const auto fit = [](Transfer& transfer, const Transfer& other) {
    const std::optional<View> view = transfer.index ? std::nullopt : reshaped(transfer.array.view, other.packed());
    if (view) transfer.array.view = *view;
    return view.has_value();
  };
  if (!fit(send, receive) && !fit(receive, send)) return false;
  work.add(receive, send);
  return true;
}

// The place of a transfer's data in a buffer, which any batch can reach and which outlives the schedule.
Transfer in_buffer(const Transfer& transfer, const std::byte* address) {
  return {{transfer.packed(address), {FUNDAL_SPACE_PINNED, 0, 0}}};
}

}  // namespace

Stages::Stages(const Communicator& comm, const Layout& layout, const Links& links)
    : sending(in_stages(comm, layout.bytes_to, 1, [&](int peer) { return links.sends_directly_to(peer); })),
      receiving(in_stages(comm, layout.bytes_from, -1, [&](int peer) { return links.receives_directly_from(peer); })) {}

Schedule::Schedule(int rank, const Pattern& pattern, const Layout& layout, const Stages& stages, Links& links)
    : packing(stages.sending.size(), Work(links.device())), unpacking(stages.receiving.size(), Work(links.device())) {
  const std::vector<int> waves = waves_of_receives(pattern);
  std::vector<bool> is_copied_directly(pattern.sends.size());
  std::vector<std::size_t> from_buffers;
  for (std::size_t k = 0; k < pattern.receives.size(); ++k) {
    const Transfer& receive = pattern.receives[k];
    const std::size_t send = layout.sources[k].send;
    if (is_empty(receive.packed())) continue;
    if (receive.peer == rank && waves[k] == 1 && add_directly(packing.back(), receive, pattern.sends[send])) {
      is_copied_directly[send] = true;
    } else {
      from_buffers.push_back(k);
    }
  }

  const std::map<int, Work*> packing_for = work_by_peer(rank, stages.sending, packing);
  for (std::size_t k = 0; k < pattern.sends.size(); ++k) {
    const Transfer& send = pattern.sends[k];
    if (is_copied_directly[k] || is_empty(send.packed())) continue;
    packing_for.at(send.peer)->add(in_buffer(send, links.outbox(send.peer) + layout.send_offsets[k]), send);
  }

  // Later waves wait for the last stage, by which time every message has arrived.
  const std::map<int, Work*> unpacking_for = work_by_peer(rank, stages.receiving, unpacking);
  std::ranges::stable_sort(from_buffers, {}, [&](std::size_t k) { return waves[k]; });
  int wave = 1;
  for (const std::size_t k : from_buffers) {
    const Transfer& receive = pattern.receives[k];
    if (std::exchange(wave, waves[k]) != waves[k]) unpacking.back().begin_wave();
    Work& work = wave == 1 ? *unpacking_for.at(receive.peer) : unpacking.back();
    work.add(receive, in_buffer(receive, links.inbox(receive.peer) + layout.sources[k].offset));
  }
}

}  // namespace fundal::mpi
