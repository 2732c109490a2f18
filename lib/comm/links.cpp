#include "comm/links.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace fundal::mpi {
namespace {

constexpr int64_t kMostBytesPerMessage = GiB;  // MPI counts in int

Words words_of(const fundal_shared_block& block) {
  Words words(sizeof block / sizeof(int64_t));
  std::memcpy(words.data(), &block, sizeof block);
  return words;
}

fundal_shared_block block_from(const Words& words) {
  fundal_shared_block block;
  std::memcpy(&block, words.data(), sizeof block);
  return block;
}

// The direct route is a gain and no need, so its failures go to the log alone.
bool succeeds(int peer, const std::function<void()>& action) {
  const std::optional<Error> failure = failure_of(action);
  if (failure) fundal_log_info(text("no direct route to or from rank {}: {}", peer, failure->what()).c_str());
  return !failure;
}

void wait_for(std::vector<MPI_Request>& requests, MPI_Status* outcomes) {
  const int code = MPI_Waitall(static_cast<int>(requests.size()), requests.data(), outcomes);
  requests.clear();
  check_mpi(code, "MPI_Waitall");
}

}  // namespace

std::vector<std::span<std::byte>> Links::Link::pieces() {
  if (is_direct) return {std::as_writable_bytes(std::span(&notice, 1))};
  std::vector<std::span<std::byte>> result;
  for (int64_t done = 0; done < bytes; done += kMostBytesPerMessage) {
    result.emplace_back(buffer.get() + done, std::min(kMostBytesPerMessage, bytes - done));
  }
  return result;
}

Links::Links(const Communicator& comm, int channel, const Layout& layout, std::optional<int> device)
    : comm_(comm), channel_(channel), device_(device), disconnection_([this] { disconnect(); }) {
  for (const auto& [peer, bytes] : layout.bytes_to) (peer == comm_.rank() ? own_ : outgoing_[peer]).bytes = bytes;
  for (const auto& [peer, bytes] : layout.bytes_from) (peer == comm_.rank() ? own_ : incoming_[peer]).bytes = bytes;
  connect_directly();

  comm_.together([&] {
    int is_aware = 0;
    check(fundal_mpi_is_gpu_aware(&is_aware));
    // Kernels write and read pinned buffers across the bus.
    const int space = is_aware != 0 && device_ ? FUNDAL_SPACE_DEVICE : FUNDAL_SPACE_PINNED;
    for (std::map<int, Link>* links : {&outgoing_, &incoming_}) {
      for (auto& [peer, link] : *links) {
        if (!link.is_direct) link.buffer = allocate_buffer(link.bytes, space, device_.value_or(FUNDAL_CURRENT_DEVICE));
      }
    }
    log_routes(space);
  });
}

// A receiver offers its buffer, and the sender says whether it could open it. So both ends take the same route.
void Links::connect_directly() {
  fundal_process_facts facts{};
  const bool may_share = device_ && fundal_get_process_facts(&facts) == FUNDAL_SUCCESS && facts.may_share != 0;
  const Words willing_on_node = comm_.gather_on_node({may_share ? comm_.rank() : -1});

  Letters offers;
  for (auto& [peer, link] : incoming_) {
    if (!may_share || link.bytes == 0 || std::ranges::find(willing_on_node, peer) == willing_on_node.end()) continue;
    fundal_shared_block block{};
    const auto share = [&, &shared = link] {
      shared.buffer = allocate_buffer(shared.bytes, FUNDAL_SPACE_DEVICE, *device_);
      check(fundal_share(&block, shared.buffer.get()));
    };
    if (succeeds(peer, share)) offers[peer] = words_of(block);
  }

  Letters acceptances;
  for (const auto& [peer, words] : comm_.deliver(offers)) {
    const fundal_shared_block block = block_from(words);
    void* address = nullptr;
    if (!succeeds(peer, [&] { check(fundal_open_shared(&address, &block, *device_)); })) continue;
    Link& link = outgoing_.at(peer);
    link.buffer = Buffer(static_cast<std::byte*>(address), fundal_close_shared);
    link.is_direct = true;
    acceptances[peer] = {1};
  }

  const Letters accepted = comm_.deliver(acceptances);
  for (auto& [peer, link] : incoming_) {
    link.is_direct = accepted.contains(peer);
    if (!link.is_direct) link.buffer.reset();
  }
}

void Links::log_routes(int space_of_messages) const {
  const auto direct = std::ranges::count_if(outgoing_, [](const auto& entry) { return entry.second.is_direct; });
  fundal_log_info(text("rank {} sends to {} ranks directly, and to {} in messages from {} memory", comm_.rank(), direct,
                       std::ssize(outgoing_) - direct, space_of_messages == FUNDAL_SPACE_DEVICE ? "device" : "pinned")
                      .c_str());
}

// A buffer may not be freed while another process has it open. A release of one byte is the last on its link.
void Links::disconnect() {
  for (auto& [peer, link] : incoming_) {
    if (link.is_direct) signal(peer, Signal::release, 1);
  }
  for (auto& [peer, link] : outgoing_) {
    if (!link.is_direct) continue;
    while (await_signal(peer, Signal::release) == 0) {
    }
    link.buffer.reset();
    signal(peer, Signal::closed, 0);
  }
  for (auto& [peer, link] : incoming_) {
    if (link.is_direct) await_signal(peer, Signal::closed);
  }
}

std::byte* Links::outbox(int peer) { return peer == comm_.rank() ? own_buffer() : outgoing_.at(peer).buffer.get(); }

std::byte* Links::inbox(int peer) { return peer == comm_.rank() ? own_buffer() : incoming_.at(peer).buffer.get(); }

std::byte* Links::own_buffer() {
  if (!own_.buffer) {
    own_.buffer = allocate_buffer(own_.bytes, device_ ? FUNDAL_SPACE_DEVICE : FUNDAL_SPACE_PINNED,
                                  device_.value_or(FUNDAL_CURRENT_DEVICE));
  }
  return own_.buffer.get();
}

void Links::expect_all() {
  for (auto& [peer, link] : incoming_) {
    for (const std::span<std::byte> piece : link.pieces()) {
      MPI_Request& request = link.requests.emplace_back(MPI_REQUEST_NULL);
      check_mpi(MPI_Irecv(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, peer, tag(Signal::data),
                          comm_.handle(), &request),
                "MPI_Irecv");
    }
  }
}

void Links::await_room(int peer) {
  if (std::exchange(outgoing_.at(peer).awaits_release, false)) await_signal(peer, Signal::release);
}

void Links::send(int peer, bool has_data) {
  Link& link = outgoing_.at(peer);
  link.awaits_release = link.is_direct;
  const std::vector<std::span<std::byte>> pieces = link.pieces();
  // After a failure, a second call sends the pieces that are still missing.
  for (const std::span<std::byte> piece : std::span(pieces).subspan(link.requests.size())) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(piece.data(), has_data ? static_cast<int>(piece.size()) : 0, MPI_BYTE, peer, tag(Signal::data),
                        comm_.handle(), &request),
              "MPI_Isend");
    link.requests.push_back(request);
  }
}

void Links::await_message(int peer) {
  std::vector<MPI_Request>& requests = incoming_.at(peer).requests;
  std::vector<MPI_Status> outcomes(requests.size());
  wait_for(requests, outcomes.data());
  for (const MPI_Status& outcome : outcomes) {
    int bytes = 0;
    check_mpi(MPI_Get_count(&outcome, MPI_BYTE, &bytes), "MPI_Get_count");
    if (bytes == 0) fail(FUNDAL_ERR_MEMCPY_FAILED, "rank {} could not send its cells", peer);
  }
}

void Links::end_round() {
  for (auto& [peer, link] : incoming_) {
    if (link.is_direct) signal(peer, Signal::release, 0);
  }
  for (auto& [peer, link] : outgoing_) wait_for(link.requests, MPI_STATUSES_IGNORE);
}

int Links::tag(Signal signal) const {
  constexpr int kSignals = 3;
  return Communicator::kLetterTag + 1 + channel_ * kSignals + static_cast<int>(signal);
}

// Nothing waits for the send, since the peer may not ask for it until its next round.
void Links::signal(int peer, Signal signal, int bytes) const {
  static constexpr char kContent = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Isend(&kContent, bytes, MPI_BYTE, peer, tag(signal), comm_.handle(), &request), "MPI_Isend");
  check_mpi(MPI_Request_free(&request), "MPI_Request_free");
}

int Links::await_signal(int peer, Signal signal) const {
  char content = 0;
  MPI_Status outcome;
  check_mpi(MPI_Recv(&content, 1, MPI_BYTE, peer, tag(signal), comm_.handle(), &outcome), "MPI_Recv");
  int bytes = 0;
  check_mpi(MPI_Get_count(&outcome, MPI_BYTE, &bytes), "MPI_Get_count");
  return bytes;
}

}  // namespace fundal::mpi
