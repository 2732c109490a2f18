#include "comm/calls/migration.hpp"

#include "base/required.hpp"
#include "base/text.hpp"
#include "operations/gather.hpp"

namespace fundal::mpi {
namespace {

// A parcel holds its items as an array without gaps, so ranks need not lay theirs out alike.
Operand contents_of(const Parcel& parcel, const View& array, int axis, int64_t items) {
  return {{{parcel.place}, std::nullopt}, dense_like(with_extent(array, axis, items), parcel.data)};
}

}  // namespace

void Migration::plan(int64_t* count, int64_t most, const View* to, fundal_stream stream) {
  voted_call([&] {
    Itinerary next;
    Letters counts;
    const std::optional<Error> failure = failure_of([&] {
      required(count, "count");
      Submission::run(services(), comm().runtime().streams.find(stream), [&](Submission& work) {
        next.departures = plan_departures(work, required(to, "to"), comm().rank(), comm().size());
      });
      for (const Party& party : next.departures.leaving) counts[party.rank] = {party.items};
    });
    const Letters announced = comm().deliver(counts, {failure, "the plan of a migration"});

    comm().together([&] {
      next.count = next.departures.staying->size();
      for (const auto& [rank, items] : announced) next.count += next.arrivals[rank] = items.at(0);
      if (next.count <= most) return;
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the count of {} does not fit its argument; make that an int64", next.count);
    });
    *count = next.count;
    itinerary_ = std::move(next);
  });
}

void Migration::run(const Arguments& arguments) {
  std::optional<Trip> trip;
  voted_call([&] {
    const std::optional<Error> failure = failure_of([&] { trip = checked(arguments); });
    comm().vote({failure, trip ? trip->traffic.description : ""});
  });
  call([&] { travel(*trip); });
}

Migration::Trip Migration::checked(const Arguments& arguments) const {
  if (arguments.refusal != nullptr && *arguments.refusal != 0)
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "{}", arguments.refusal);
  if (!itinerary_) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the migration has no plan yet");
  const int axis = arguments.axis;
  Trip trip{};
  Submission::run(services(), comm().runtime().streams.find(arguments.stream), [&](Submission& work) {
    const Operand dst = work.destination(required(arguments.dst, "dst"), FUNDAL_TYPE_OTHER, "destination");
    const Operand src = work.source(required(arguments.src, "src"), FUNDAL_TYPE_OTHER, "source");
    require_same_element_size(dst.view, src.view);
    require_axis(src.view, axis);
    if (src.view.extent[axis] != itinerary_->departures.items) {
      fail(FUNDAL_ERR_SHAPE_MISMATCH,
           "the source, of shape {}, has {} items along dim={} (in C, axis {}), but the plan has {}",
           shape_text(src.view), src.view.extent[axis], axis + 1, axis, itinerary_->departures.items);
    }
    const View wanted = with_extent(src.view, axis, itinerary_->count);
    if (!same_shape(dst.view, wanted)) {
      fail(FUNDAL_ERR_SHAPE_MISMATCH, "the destination has shape {}, but the plan's count of {} makes {}",
           shape_text(dst.view), itinerary_->count, shape_text(wanted));
    }
    const Traffic traffic = traffic_of(dst, src, axis);
    trip = {dst, src, axis, Timing::of(comm(), work.stream(), false, traffic.device), traffic};
  });
  return trip;
}

Traffic Migration::traffic_of(const Operand& dst, const Operand& src, int axis) const {
  const View item = with_extent(src.view, axis, 1);
  Traffic traffic;
  traffic.description =
      text("items of shape {} along dim={}, with elements of {} bytes", shape_text(item), axis + 1, item.element_size);
  for (const Place place : {dst.place(), src.place()}) {
    if (place.on_gpu()) traffic.device = place.device;
  }
  if (is_empty(item)) return traffic;
  for (const Party& party : itinerary_->departures.leaving)
    traffic.bytes_to[party.rank] = party.items * byte_count(item);
  for (const auto& [rank, items] : itinerary_->arrivals) traffic.bytes_from[rank] = items * byte_count(item);
  return traffic;
}

void Migration::travel(const Trip& trip) {
  Round round(*this, trip.traffic, trip.timing);
  Submission::run(services(), round.queue(), [&](Submission& work) {
    pack_and_send(work, trip, round);
    round.end_start(false);
    round.begin_finish(trip.timing);

    Index& staying = *itinerary_->departures.staying;
    const Remainder close_up =
        prepare_gather(work, trip.dst.section(trip.axis, 0, staying.size()), trip.src, {staying, trip.axis});
    for (Parcel& parcel : round.incoming()) round.collect(parcel);
    comm().agree(std::nullopt);

    round.queue();
    close_up();
    unpack(work, trip, round);
    round.end();
  });
}

void Migration::pack_and_send(Submission& work, const Trip& trip, Round& round) const {
  std::vector<Parcel*> parcels;
  for (Parcel& parcel : round.outgoing()) {
    const Party& party = itinerary_->departures.leaving.at(parcels.size());
    const Operand packed = contents_of(parcel, trip.src.view, trip.axis, party.items);
    if (party.index) {
      gather(work, packed, trip.src, {*party.index, trip.axis});
    } else {
      work.copy(packed, trip.src.section(trip.axis, party.first, party.first + party.items));
    }
    parcels.push_back(&parcel);
  }
  round.send(parcels);
}

void Migration::unpack(Submission& work, const Trip& trip, Round& round) const {
  int64_t filled = itinerary_->departures.staying->size();
  for (const Parcel& parcel : round.incoming()) {
    const int64_t items = itinerary_->arrivals.at(parcel.peer);
    work.copy(trip.dst.section(trip.axis, filled, filled + items),
              contents_of(parcel, trip.dst.view, trip.axis, items));
    filled += items;
  }
}

}  // namespace fundal::mpi
