#include "comm/transport/direct.hpp"

#include "comm/round.hpp"
#include "comm/transport/link_trial.hpp"

namespace fundal::mpi {

Direct::Direct(Comm& comm, int device) : comm_(comm), device_(device), signals_(comm.runtime(), device) {
  links_ = try_links(comm, device, signals_);
}

Direct::Link Direct::link_with(int peer) const {
  const auto found = links_.find(peer);
  return found == links_.end() ? Link::none : found->second;
}

// For peers that must not go on before the work in the queue is done. Without an event, the host waits for it.
Words Direct::describe_end_of_work(Round& round, bool may_use_event) {
  Words description;
  if (may_use_event && !round.waits() && round.queue().device == device_) {
    signals_.record(round.queue(), description);
  } else {
    round.wait_for_queue();
    description.push_back(Signals::kNone);
  }
  return description;
}

void Direct::send(Round& round, Parcels parcels) {
  const auto lease = std::static_pointer_cast<Buffers::Lease>(parcels.front()->memory);
  if (lease->serial() != shared_serial_) {
    shared_start_ = SharedAddress::of(comm_.runtime(), device_, lease->data());
    slab_ = lease->data() - shared_start_.offset;
    shared_serial_ = lease->serial();
  }
  const Words packed = describe_end_of_work(round, true);
  Loan& loan = loans_[round.address(Subject::receipt)];
  loan.lease = lease;
  for (const Parcel* parcel : parcels) {
    Words details{shared_serial_};
    SharedAddress{shared_start_.key, parcel->data - slab_}.write(details);
    append(details, packed);
    round.send_header(*parcel, details);
    ++loan.borrowers;
  }
}

void Direct::accept(Round& /*round*/, Parcel& parcel, Reader details) { append(parcel.details, details.rest()); }

void Direct::collect(Round& round, Parcel& parcel) {
  Reader details(parcel.details);
  const int64_t serial = details.word();
  const SharedAddress address = SharedAddress::read(details);
  Borrowed& borrowed = borrowed_[parcel.peer];
  if (borrowed.serial != serial) {
    // The old slab may have been freed, and its address given to the new one, which could then not be opened.
    borrowed = {};
    borrowed = {serial, open_slab(comm_.runtime(), device_, address.key)};
  }
  parcel.place = {Space::device, device_};
  parcel.data = borrowed.slab.get() + address.offset;
  parcel.memory = borrowed.slab;
  if (const Event packed = signals_.open(parcel.peer, details)) {
    comm_.runtime().backend.wait_event(round.queue(), packed.get());
  }
}

void Direct::conclude(Round& round) {
  Address address = round.address(Subject::receipt);
  if (const auto loan = loans_.find(address); loan != loans_.end()) loan->second.is_over_here = true;

  const auto is_ours = [&](const Parcel& parcel) { return parcel.transport == this; };
  if (std::ranges::none_of(round.incoming(), is_ours)) return;
  const bool all_take_events = std::ranges::all_of(round.incoming(), [&](const Parcel& parcel) {
    return !is_ours(parcel) || link_with(parcel.peer) == Link::memory_and_events;
  });
  const Words unpacked = describe_end_of_work(round, all_take_events);
  for (const Parcel& parcel : round.incoming()) {
    address.peer = parcel.peer;
    if (is_ours(parcel)) comm_.post().send(address, unpacked);
  }
}

void Direct::read_receipts() {
  while (std::optional<Post::Letter> receipt = comm_.post().take_any(Subject::receipt)) {
    const int peer = std::exchange(receipt->from.peer, 0);
    const auto loan = loans_.find(receipt->from);
    if (loan == loans_.end()) continue;
    Reader description(receipt->words);
    if (Event unpacked = signals_.open(peer, description)) loan->second.lease->guard(std::move(unpacked));
    if (--loan->second.borrowers == 0) loans_.erase(loan);
  }
}

bool Direct::awaits_receipts() const {
  return std::ranges::any_of(loans_, [](const auto& loan) { return loan.second.is_over_here; });
}

}  // namespace fundal::mpi
