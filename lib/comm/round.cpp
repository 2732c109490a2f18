#include "comm/round.hpp"

namespace fundal::mpi {
namespace {

bool is_out_of_memory(const Error& error) { return error.status() == FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED; }

}  // namespace

Timing Timing::of(Comm& comm, OptionalStream stream, bool may_return_early, std::optional<int> device) {
  Runtime& runtime = comm.runtime();
  const Queue queue =
      stream ? *stream : runtime.waits.as_of_now({device ? *device : runtime.device_choice.current(), nullptr});
  const bool waits = !stream || !may_return_early;
  if (waits) require_uncaptured(queue, "a call that waits, as it does without wait=.false. or FUNDAL_NO_WAIT,");
  if (const Nccl* const nccl = comm.routes().nccl()) {
    nccl->require_free_for(queue);
  } else if (comm.size() > 1) {
    require_uncaptured(queue, "talking to other ranks without NCCL (FUNDAL_NCCL=on, on a GPU)");
  }
  return {queue, waits};
}

Round::Round(Member& member, const Traffic& traffic, Timing timing, int phase)
    : member_(member), traffic_(traffic), timing_(timing), address_(member.address(Subject::header, phase)) {
  for (const auto& [peer, bytes] : traffic.bytes_to) outgoing_.push_back({peer, bytes});
  for (const auto& [peer, bytes] : traffic.bytes_from) incoming_.push_back({peer, bytes});
  own_ = {comm().rank(), traffic.own_bytes};
  take_buffers();
  member.commit();
  for (Parcel& parcel : outgoing_) parcel.transport->announce(*this, parcel);
  comm().rounds().insert(this);
  ++member.rounds_under_way();
  read_headers();
}

Round::~Round() {
  comm().rounds().erase(this);
  --member_.rounds_under_way();
  // The buffers, and the program's arrays, must be left alone once a failure has been reported.
  if (!has_ended_ && timing_.queue.capture == 0) {
    best_effort([&] { comm().runtime().waits.try_device(timing_.queue.device); });
  }
}

void Round::take_buffers() {
  Routes& routes = comm().routes();
  std::vector<Parcel*> lent;
  std::vector<Parcel*> others;
  for (Parcel& parcel : outgoing_) {
    parcel.transport = &routes.transport_to(parcel.peer, traffic_.device, timing_.waits);
    (parcel.transport->kind() == Transport::Kind::direct ? lent : others).push_back(&parcel);
  }
  try {
    if (!lent.empty()) take_buffer(lent, {Space::device, *traffic_.device}, timing_.queue);
  } catch (const Error& error) {
    if (!is_out_of_memory(error)) throw;
    for (Parcel* parcel : lent) parcel->transport = &routes.transport(Transport::Kind::messages);
    others.insert(others.end(), lent.begin(), lent.end());
  }

  Transport* const nccl = comm().size() > 1 ? routes.nccl() : nullptr;
  for (Parcel& parcel : incoming_) {
    parcel.transport = nccl;
    if (!routes.may_be_direct(parcel.peer)) others.push_back(&parcel);
  }
  // MPI writes whenever it likes.
  const bool is_ordered = nccl != nullptr || others.empty();
  if (own_.bytes > 0) others.push_back(&own_);
  take_buffers_for_messages(others, is_ordered ? OptionalStream(timing_.queue) : std::nullopt);
}

void Round::find_inbox(Parcel& parcel) { take_buffers_for_messages({&parcel}, std::nullopt); }

// Kernels also reach pinned memory, so a full device is no failure.
void Round::take_buffers_for_messages(std::vector<Parcel*> parcels, OptionalStream first_user) {
  Routes& routes = comm().routes();
  for (Parcel* parcel : parcels) {
    const bool stays_on_device = parcel == &own_ && traffic_.device;
    parcel->place = stays_on_device ? Place{Space::device, *traffic_.device}
                                    : routes.place_for_message(parcel->peer, traffic_.device);
  }
  while (!parcels.empty()) {
    const Place place = parcels.back()->place;
    const auto there = std::ranges::stable_partition(parcels, [&](const Parcel* parcel) {
      return parcel->place.space != place.space || parcel->place.device != place.device;
    });
    try {
      take_buffer(there, place, first_user);
    } catch (const Error& error) {
      if (!is_out_of_memory(error) || place.space == Space::pinned) throw;
      take_buffer(there, {Space::pinned, place.device}, first_user);
    }
    parcels.erase(there.begin(), there.end());
  }
}

void Round::take_buffer(Parcels parcels, Place place, OptionalStream first_user) {
  int64_t bytes = 0;
  for (const Parcel* parcel : parcels) bytes += round_up(parcel->bytes, Post::kPadding);

  std::shared_ptr<void> memory;
  std::byte* next = nullptr;
  if (timing_.queue.capture != 0) {
    const std::shared_ptr<Scratch> scratch = scratch_for(comm().runtime().pools, place, bytes, timing_.queue);
    if (scratch->data() == nullptr)
      fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "buffers of {} not allocated", size_text(bytes));
    memory = scratch;
    next = scratch->data();
  } else {
    // Not for a header that has come in during a wait, when the round is under way already.
    const bool may_wait = place.space == Space::device && !comm().rounds().contains(this);
    if (may_wait && !comm().buffers().has_room(place, bytes)) comm().routes().await_receipts();
    memory = leases_.emplace_back(comm().buffers().take(place, bytes, first_user));
    next = leases_.back()->data();
  }
  for (Parcel* parcel : parcels) {
    parcel->place = place;
    parcel->data = std::exchange(next, next + round_up(parcel->bytes, Post::kPadding));
    parcel->memory = memory;
  }
}

void Round::send(Parcels parcels) {
  if (parcels.empty()) return;
  for (Transport* transport : comm().routes().transports()) {
    std::vector<Parcel*> its_own;
    std::ranges::copy_if(parcels, std::back_inserter(its_own),
                         [&](const Parcel* parcel) { return parcel->transport == transport; });
    if (!its_own.empty()) transport->send(*this, its_own);
  }
  comm().progress();
}

void Round::end_start(bool call_returns) {
  if (comm().size() > 1) {
    for (Transport* transport : comm().routes().transports()) transport->launch(*this);
  }
  if (!call_returns) return;
  if (timing_.waits) {
    wait_for_queue();
  } else {
    finish_after(event_after(comm().runtime(), timing_.queue));  // the finish may name another stream
  }
}

void Round::begin_finish(Timing timing) {
  if (timing.queue.capture != timing_.queue.capture) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "a start and its finish must be captured in the same graph, or neither");
  }
  member_.commit();
  timing_ = timing;
  for (const Event& event : events_before_finish_) comm().runtime().backend.wait_event(queue(), event.get());
}

void Round::collect(Parcel& parcel) {
  wait_until([&] { return parcel.transport != nullptr; });
  parcel.transport->collect(*this, parcel);
}

void Round::end(bool call_returns) {
  if (failure_) throw Error(*failure_);
  if (comm().size() > 1) {
    for (Transport* transport : comm().routes().transports()) transport->conclude(*this);
  }
  if (timing_.waits && call_returns) {
    // An earlier phase may have left work in the queue.
    has_queued_work_ = has_queued_work_ || address_.part > 0;
    wait_for_queue();
  }
  if (has_queued_work_ && !leases_.empty()) {
    const Event unpacked = event_after(comm().runtime(), timing_.queue);
    for (const auto& lease : leases_) lease->guard(unpacked, timing_.queue);
  }
  has_ended_ = true;
}

Address Round::address(Subject subject) const {
  Address result = address_;
  result.subject = subject;
  return result;
}

void Round::send_header(const Parcel& parcel, const Words& details) {
  Words header{static_cast<int64_t>(parcel.transport->kind()), parcel.bytes};
  append_text(header, traffic_.description);
  append(header, details);
  Address to = address_;
  to.peer = parcel.peer;
  comm().post().send(to, header);
}

void Round::read_headers() {
  while (const std::optional<Post::Letter> header = comm().post().take_from_anyone(address_)) {
    if (!failure_) failure_ = failure_of([&] { accept(*header); });
  }
}

void Round::accept(const Post::Letter& header) {
  const int peer = header.from.peer;
  Reader reader(header.words);
  const auto kind = static_cast<Transport::Kind>(reader.word());
  const int64_t bytes = reader.word();
  const std::string_view description = reader.text();
  const auto parcel = std::ranges::lower_bound(incoming_, peer, {}, &Parcel::peer);
  const int64_t expected = parcel != incoming_.end() && parcel->peer == peer ? parcel->bytes : 0;
  if (bytes != expected || description != traffic_.description) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "{} bytes of {} are to come from rank {}, but it sends {} bytes of {}", expected,
         traffic_.description, peer, bytes, description);
  }
  Transport& transport = comm().routes().transport(kind);
  transport.accept(*this, *parcel, reader);
  parcel->transport = &transport;
}

void Round::wait_for_queue() {
  if (std::exchange(has_queued_work_, false)) comm().runtime().backend.sync_stream(timing_.queue);
}

void Round::wait_until(const std::function<bool()>& is_over) {
  member_.wait_until([&] {
    if (failure_) throw Error(*failure_);
    return is_over();
  });
}

}  // namespace fundal::mpi
