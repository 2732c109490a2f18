// A file that is being written.
//
// Rank 0 has HDF5 lay it out in memory, and tells the others where each dataset lies. Every rank takes snapshots of
// its pieces, and a Task computes their checksums and writes both into the Draft. So the background uses neither HDF5
// nor MPI.
#pragma once

#include <set>

#include "io/draft.hpp"
#include "io/layout.hpp"
#include "io/skeleton.hpp"
#include "io/unfinished.hpp"
#include "io/xdmf.hpp"
#include "system/task.hpp"

namespace fundal::io {

class Writer final : public File {
 public:
  Writer(Runtime& running, std::unique_ptr<Ranks> ranks, const char* path);
  ~Writer() override;

  void write(const char* name, const ArrayArguments& arguments, unsigned flags);
  void describe(const std::array<const View*, 3>& coordinates, fundal_type type, const double* time);

  [[nodiscard]] std::optional<Shape> shape_of(const std::string& name) const override;
  void close() override;
  void wait() override;

  // Whether the program has been told that the file lacks something.
  [[nodiscard]] bool has_failed_write() const { return !failed_.empty() || has_failed_wait_; }

  // Ends an open file, and keeps the earlier one. Not collective.
  void discard();

 private:
  // A dataset that has passed every check.
  struct Accepted {
    std::string name;
    Part part;
    Element stored;
    Layout layout;
  };

  // Where the background puts a dataset's pieces.
  struct Room {
    std::string name;
    Blocks blocks;
    Offsets offsets;
  };

  void require_free(const std::string& name) const;
  [[nodiscard]] Accepted accept(std::string name, const Part& part, bool is_single) const;
  void require_same_values(const Part& part) const;
  void require_no_loss() const;

  void store(const Accepted& dataset);
  [[nodiscard]] Room make_room(const Accepted& dataset);
  void store_own_box(const Accepted& dataset, const Room& room);
  void store_gathered(const Accepted& dataset, const Room& room);
  void queue_piece(const Room& room, const GlobalBox& piece, const std::shared_ptr<Snapshot>& snapshot,
                   OptionalStream stream);

  // Adds a step of background work. After one has failed, the rest are skipped.
  void then(std::function<void()> step);
  void give_up(const Error& reason);
  void finish_at_exit();

  Path absolute_path_;
  std::optional<Draft> draft_;
  std::optional<Skeleton> skeleton_;  // on rank 0
  Contents contents_;
  std::set<std::string> failed_;  // names whose write has failed, and has not been made good
  bool has_failed_wait_ = false;
  std::optional<double> time_;
  Task last_step_;
  std::shared_ptr<Unfinished> note_;
};

}  // namespace fundal::io
