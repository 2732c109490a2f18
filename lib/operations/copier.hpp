// Copies and fills.
#pragma once

#include "operations/submission.hpp"

namespace fundal {

// What a call demands beyond the rules of every copy.
struct CopyRules {
  ShapeRule shapes = ShapeRule::equal;
  bool dst_on_device = false;
  bool src_on_device = false;
  fundal_type dst_type = FUNDAL_TYPE_OTHER;
  fundal_type src_type = FUNDAL_TYPE_OTHER;
};

// Refuses two sides that no copy can join, and gives them one shape.
Conversion match_sides(Operand& dst, Operand& src, ShapeRule shapes);

class Copier {
 public:
  explicit Copier(const Services& services) : services_(services) {}

  void copy(const View& dst, const View& src, OptionalStream stream, CopyRules rules = {});
  void fill(const View& dst, const void* element, OptionalStream stream);

 private:
  const Services& services_;
};

}  // namespace fundal
