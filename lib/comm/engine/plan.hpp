// The engine under every exchange: packs, sends, receives and unpacks a pattern, for whatever its slots are bound to.
#pragma once

#include "comm/engine/schedule.hpp"
#include "comm/round.hpp"
#include "operations/program.hpp"

namespace fundal::mpi {

// Making one needs no other rank. It holds no buffers.
class Plan {
 public:
  Plan(Comm& comm, Pattern pattern, Layout layout);

  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

  // Refuses arrays that a capture could not record, before anything is.
  void require_capturable(Queue queue) const;

  void pack_and_send(Round& round, Bindings& bindings);
  void receive_and_unpack(Round& round, Bindings& bindings);

 private:
  // Peers whose parcels are packed, or unpacked, together. Small ones share a stage and so a launch. A long message has
  // its own, and travels while the next is packed or the last is unpacked.
  struct Stage {
    std::vector<std::size_t> parcels = {};
    std::vector<int> steps = {};
    std::map<Words, Program> programs = {};  // by where the parcels are
  };

  struct Half {
    std::vector<Stage> stages;  // at least one
    std::map<int, std::size_t> parcel_of_peer;
    std::vector<std::size_t> stage_of_parcel;
    int first_slot;
  };

  [[nodiscard]] Half in_stages(const std::map<int, int64_t>& bytes_by_peer, int direction, int first_slot) const;
  void assign_steps();
  void enqueue(Round& round, const Half& half, Stage& stage, std::vector<Parcel>& parcels, Bindings& bindings);
  void fill_program(Program& program, Round& round, const Stage& stage) const;
  [[nodiscard]] Move move_for(const Step& step, Round& round) const;
  static Slotted in_parcel(const Transfer& transfer, const Parcel& parcel, int slot, int64_t offset);
  void log_routes(Round& round);

  Comm& comm_;
  Pattern pattern_;
  Layout layout_;
  std::vector<Step> steps_;
  Traffic traffic_;
  std::map<std::size_t, int64_t> own_offsets_;  // of the sends to this rank that need its own buffer
  Half packing_;
  Half unpacking_;
  bool has_logged_ = false;
};

// The plans of one exchange, which run one after another.
using Phases = std::vector<std::unique_ptr<Plan>>;

// That of the first array which is on one.
std::optional<int> device_of(const Phases& phases);

// An exchange between its start and its finish. All phases but the last are over by then.
class UnderWay {
 public:
  UnderWay(Member& member, std::shared_ptr<const Phases> phases, Bindings bindings, Timing timing, bool call_returns);

  [[nodiscard]] std::optional<int> device() const { return device_of(*phases_); }

  // The first may still refuse, and leaves the exchange under way if it does.
  void begin_finish(Timing timing) { round_->begin_finish(timing); }
  void end_finish();

  // Both halves in one call.
  static void run(Member& member, std::shared_ptr<const Phases> phases, Bindings bindings, Timing timing);

 private:
  std::shared_ptr<const Phases> phases_;
  Bindings bindings_;
  std::optional<Round> round_;
  Plan* plan_ = nullptr;
};

}  // namespace fundal::mpi
