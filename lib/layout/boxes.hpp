// Cutting a copy into boxes of bounded size, for staging buffers, threads and 32-bit kernels.
#pragma once

#include "layout/strided_copy.hpp"

namespace fundal {

class Boxes {
 public:
  // Boxes are as long as they can be on the `major` side, after spanning a few cache lines on the other.
  Boxes(const StridedCopy& whole, Side major, int64_t most_bytes);

  [[nodiscard]] int64_t count() const { return count_; }
  StridedCopy operator[](int64_t index) const;

 private:
  StridedCopy whole_;
  PerAxis<int> order_;
  PerAxis<int64_t> size_;
  int64_t run_size_;
  int64_t count_;
};

}  // namespace fundal
