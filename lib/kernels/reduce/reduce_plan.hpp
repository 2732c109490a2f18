// Who adds up what. Each element of the result has a section of the array, and a team of threads in each block that
// works on it. A block has one team or many. Where that leaves most of the GPU idle, several blocks share a section.
#pragma once

#include "kernels/reduce/columns.hpp"

namespace fundal {

// Kernels number the sections, and the elements of each, with 32 bits.
constexpr int64_t kMostNumbered = int64_t{1} << 30;

// Offsets in the array, in its factors, and in what receives the results.
struct SectionOffsets {
  int64_t values = 0;
  int64_t factors = 0;
  int64_t target = 0;
};

struct KeptAxis {
  SectionOffsets stride;
  Divisor extent;
};

// What runs the blocks.
struct Processor {
  int threads;  // of a team, at most: on a CPU one, which then reads in order
  int blocks;   // that keep it busy
};

struct ReducePlan {
  Columns columns;
  int kept_rank;
  KeptAxis kept[FUNDAL_MAX_RANK];  // the fastest in the array first
  int sections;
  Divisor teams;         // in a block
  Divisor team_threads;  // in a team
  bool teams_alternate;  // neighbouring threads are of different teams, as neighbouring elements are of their sections
  Divisor bundles;       // of as many sections as a block has teams
  int shares;            // the blocks that work on each bundle
  int columns_per_share;

  [[nodiscard]] int blocks() const { return bundles.value() * shares; }

  [[nodiscard]] FUNDAL_DEVICE SectionOffsets offsets_of(int section) const {
    SectionOffsets offsets;
    for (int k = 0; k < kept_rank; ++k) {
      const int digit = kept[k].extent.take_digit(section);
      offsets.values += digit * kept[k].stride.values;
      offsets.factors += digit * kept[k].stride.factors;
      offsets.target += digit * kept[k].stride.target;
    }
    return offsets;
  }
};

// `section` is the first one, with the array as its destination side. No kept axis has an extent below 2.
ReducePlan plan_reduction(const StridedCopy& section, std::span<const KeptAxis> kept, int number_bytes, int slices,
                          Processor processor);

}  // namespace fundal
