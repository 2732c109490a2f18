#include "comm/transport/messages.hpp"

#include "comm/round.hpp"

namespace fundal::mpi {
namespace {

// UCX moves device memory in the calling thread's context, which a thread that has only ever named its device lacks.
template <class Action>
void on_device_of(Round& round, const Parcel& parcel, Action action) {
  Backend& backend = round.comm().runtime().backend;
  const bool needs_context = parcel.place.space == Space::device && backend.traits().has_own_memory;
  const int before = needs_context ? backend.current_device() : 0;
  if (needs_context) backend.set_current_device(parcel.place.device);
  const Cleanup restore([&] {
    if (needs_context && before != parcel.place.device) backend.set_current_device(before);
  });
  action();
}

std::span<std::byte> contents(const Parcel& parcel) { return {parcel.data, static_cast<std::size_t>(parcel.bytes)}; }

void await_delivery(Round& round, const Parcel& parcel) {
  if (*parcel.is_delivered) return;
  on_device_of(round, parcel, [&] { round.wait_until([&] { return *parcel.is_delivered; }); });
}

}  // namespace

// The header goes ahead, so that the receive is waiting by the time that the data come.
void Messages::announce(Round& round, Parcel& parcel) {
  parcel.tag = round.comm().post().new_tag();
  round.send_header(parcel, {parcel.tag});
}

void Messages::send(Round& round, Parcels parcels) {
  round.wait_for_queue();
  for (Parcel* parcel : parcels) {
    on_device_of(round, *parcel, [&] {
      parcel->is_delivered =
          round.comm().post().send_bulk(parcel->peer, parcel->tag, contents(*parcel), parcel->memory);
    });
  }
}

void Messages::accept(Round& round, Parcel& parcel, Reader details) {
  if (parcel.data == nullptr) round.find_inbox(parcel);
  on_device_of(round, parcel, [&] {
    parcel.is_delivered =
        round.comm().post().receive_bulk(parcel.peer, details.integer(), contents(parcel), parcel.memory);
  });
}

void Messages::collect(Round& round, Parcel& parcel) { await_delivery(round, parcel); }

// Many MPI libraries move a long message only while its sender is in one of their calls.
void Messages::conclude(Round& round) {
  for (const Parcel& parcel : round.outgoing()) {
    if (parcel.transport == this) await_delivery(round, parcel);
  }
}

}  // namespace fundal::mpi
