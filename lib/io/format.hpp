// What the library adds to plain HDF5. docs/files.md defines it for other programs, so a change needs a new version.
#pragma once

#include "io/boxes.hpp"

namespace fundal::io {

constexpr int kFormatVersion = 1;
constexpr const char* kVersionAttribute = "fundal_format";
constexpr std::string_view kOwnGroup = ".fundal";

using Checksum = uint64_t;

// A dataset's name without a leading slash; nothing if a part of it is empty or a dot. The second refuses that.
std::optional<std::string> normal_name(std::string_view name);
std::string checked_name(const char* name);

std::string name_of_checksums(const std::string& dataset);
std::string name_of_coordinates(std::size_t axis);

// XDMF's readers split a name at a colon or a bar, and trim all but visible ASCII from its ends. A dataset whose name
// would suffer has a second one. Any other gives its own.
std::string name_for_viewers(const std::string& dataset);

// The parts of a dataset that have a checksum each. They are about a page long, which is the least that a disk reads.
class Blocks : public Cut {
 public:
  // Refuses a shape whose size overflows.
  Blocks(const Shape& shape, int64_t element_bytes);

  [[nodiscard]] int64_t most_bytes() const { return most_cells() * element_bytes_; }

  // The bytes of the dataset that a run of blocks takes.
  [[nodiscard]] Span bytes_of(Span run) const {
    return {cells_before(run.begin) * element_bytes_, cells_before(run.end) * element_bytes_};
  }

  // Calls `visit` for each run of a box of blocks, cut to about `most_bytes`, with the bytes of the box before it.
  void for_each_stretch(const GlobalBox& box, int64_t most_bytes,
                        const std::function<void(Span run, int64_t before)>& visit) const;

  [[nodiscard]] std::vector<Checksum> checksums_of(Span run, const std::byte* values) const;

 private:
  int64_t element_bytes_;
};

// To compare values between ranks.
Checksum checksum_of(std::span<const std::byte> bytes);

}  // namespace fundal::io
