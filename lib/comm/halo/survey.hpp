// What a rank must learn before it can exchange an array: that its neighbours' arrays fit its own, and how many cells
// the ranks within reach have. It talks only to the neighbours across its faces, which pass on what lies beyond them.
#pragma once

#include "comm/halo/field.hpp"
#include "comm/member.hpp"

namespace fundal::mpi {

// All of it happens within Member::call, though not always the same.
class Survey {
 public:
  // Writes to the neighbours.
  Survey(Member& member, const Field& field);

  // Waits for their letters, and refuses arrays that do not fit together.
  void meet_neighbours();

  // After that, gives the lines their `beyond`.
  void look_beyond(std::vector<Line>& lines);

  // In place of both, for a rank that cannot wait.
  static void assume_thick_neighbours(std::vector<Line>& lines);

  // Whether each neighbour that was met has more cells than the lines reach, or at least as many.
  [[nodiscard]] bool has_cells_to_spare() const { return least_spare_cells_ > 0; }
  void require_thick_neighbours() const;

 private:
  struct Arm {
    std::size_t dim;
    int side;
    int64_t first_cells = 0;
  };

  struct Greeting {
    Signature signature;
    std::array<int64_t, FUNDAL_MAX_RANK> extents;
  };

  [[nodiscard]] Address address(const Arm& arm, int64_t hop, bool is_outgoing) const;
  Words receive(const Arm& arm, int64_t hop);
  void require_fit(const Arm& arm, const Greeting& theirs) const;

  Member& member_;
  Address address_;
  Greeting own_{};
  View view_;
  std::vector<Line> lines_;
  std::vector<Arm> arms_;  // towards each neighbour that is another rank
  int64_t least_spare_cells_ = INT64_MAX;
};

}  // namespace fundal::mpi
