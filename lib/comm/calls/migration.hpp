// Items whose ranks change at each step. A plan sorts them by rank, and tells each peer how many it will get. A run is
// then one Round.
//
// A run may overwrite its source, so no rank does that until all have their arrivals in hand, and have voted on it.
#pragma once

#include "comm/round.hpp"
#include "operations/departures.hpp"

namespace fundal::mpi {

class Migration : public Member {
 public:
  // As the program gave them. They are checked within the call, so that a bad one fails it on all ranks.
  struct Arguments {
    const View* dst;
    const View* src;
    int axis;
    fundal_stream stream;
    const char* refusal;  // what a language binding has found wrong; null or empty for nothing
  };

  explicit Migration(MPI_Comm programs) : Member(programs, "migration") {}

  // Refuses a count above `most`.
  void plan(int64_t* count, int64_t most, const View* to, fundal_stream stream);
  void run(const Arguments& arguments);

 private:
  struct Itinerary {
    Departures departures;
    std::map<int, int64_t> arrivals;  // by rank
    int64_t count = 0;
  };

  struct Trip {
    Operand dst;
    Operand src;
    int axis;
    Timing timing;
    Traffic traffic;
  };

  [[nodiscard]] Trip checked(const Arguments& arguments) const;
  [[nodiscard]] Traffic traffic_of(const Operand& dst, const Operand& src, int axis) const;
  void travel(const Trip& trip);
  void pack_and_send(Submission& work, const Trip& trip, Round& round) const;
  void unpack(Submission& work, const Trip& trip, Round& round) const;

  std::optional<Itinerary> itinerary_;
};

}  // namespace fundal::mpi
