// One movement of bytes between a rank and its peers, each by its best route. It needs no set-up, and knows nothing of
// arrays. Its user packs each outgoing parcel and sends it, ends the start, collects and unpacks each incoming one, and
// ends the round. All of that happens within Member::call, the finish perhaps in a later one.
#pragma once

#include "comm/member.hpp"

namespace fundal::mpi {

struct Traffic {
  // By peer, and none is empty or for the rank itself.
  std::map<int, int64_t> bytes_to;
  std::map<int, int64_t> bytes_from;
  int64_t own_bytes = 0;      // of a buffer for the rank's own use
  std::optional<int> device;  // of the arrays
  std::string description;    // of what travels, in words. Peers must have the same
};

// When a call does its work.
struct Timing {
  Queue queue;
  bool waits;

  // Without a stream it waits. Refuses a capture that the communicator's routes cannot record.
  static Timing of(Comm& comm, OptionalStream stream, bool may_return_early, std::optional<int> device);
};

class Round {
 public:
  // Takes the buffers, and commits the call. Rounds of one call have different phases. The traffic must outlive it.
  Round(Member& member, const Traffic& traffic, Timing timing, int phase = 0);
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;
  ~Round();

  // In the order of their peers.
  std::vector<Parcel>& outgoing() { return outgoing_; }
  std::vector<Parcel>& incoming() { return incoming_; }
  [[nodiscard]] const Parcel& own() const { return own_; }

  // Where packing and unpacking go. Asking for it means that work follows.
  Queue queue() {
    has_queued_work_ = true;
    return timing_.queue;
  }

  void send(Parcels parcels);

  // If the finish comes in a later call, this one waits as its timing says.
  void end_start(bool call_returns);

  // Commits the call.
  void begin_finish(Timing timing);
  void collect(Parcel& parcel);

  // If the call returns next, it waits as its timing says.
  void end(bool call_returns = true);

  // ---- For transports ----

  [[nodiscard]] Comm& comm() const { return member_.comm(); }
  [[nodiscard]] bool waits() const { return timing_.waits; }
  [[nodiscard]] const std::string& description() const { return traffic_.description; }
  [[nodiscard]] Address address(Subject subject) const;
  void send_header(const Parcel& parcel, const Words& details);
  void find_inbox(Parcel& parcel);
  void finish_after(Event event) { events_before_finish_.push_back(std::move(event)); }
  void wait_for_queue();
  void wait_until(const std::function<bool()>& is_over);

  // For Comm::progress. A failure is kept for the round's own next wait.
  void read_headers();

 private:
  void take_buffers();
  void take_buffer(Parcels parcels, Place place, OptionalStream first_user);
  void take_buffers_for_messages(std::vector<Parcel*> parcels, OptionalStream first_user);
  void accept(const Post::Letter& header);

  Member& member_;
  const Traffic& traffic_;
  Timing timing_;
  Address address_;
  std::vector<Parcel> outgoing_;
  std::vector<Parcel> incoming_;
  Parcel own_;
  std::vector<std::shared_ptr<Buffers::Lease>> leases_;
  std::vector<Event> events_before_finish_;
  bool has_queued_work_ = false;
  bool has_ended_ = false;
  std::optional<Error> failure_;
};

}  // namespace fundal::mpi
