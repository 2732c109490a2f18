// All of a new file but its values and checksums, for which it leaves room. One rank builds it, in memory.
#pragma once

#include "io/element.hpp"
#include "io/image.hpp"

namespace fundal::io {

// Where in the file a dataset's values and checksums begin.
struct Offsets {
  int64_t values = 0;
  int64_t checksums = 0;
};

struct Patch {
  int64_t offset;
  std::vector<std::byte> bytes;
};

class Skeleton {
 public:
  Skeleton();

  Offsets add(const std::string& name, Element element, const Shape& shape, int64_t blocks);

  // Gives every byte of the file outside the room that was left.
  std::vector<Patch> finish();

 private:
  // Makes the groups in a name, and gives the properties for its link.
  Id make_way_for(const std::string& name);
  int64_t add_dataset(const std::string& name, hid_t type, const Shape& shape);

  Image image_;
  Id file_;
  std::vector<Span> room_;
};

}  // namespace fundal::io
