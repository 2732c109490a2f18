// Cutting a copy into boxes of bounded size, for staging buffers, threads and 32-bit kernels.
#pragma once

#include "views/strided_copy.hpp"

namespace fundal {

class Boxes {
 public:
  static constexpr int64_t kFewLines = 256;
  static constexpr int64_t kWholeRuns = 0;

  // Boxes are as long as they can be on the `major` side, after spanning `minor_bytes` on the other.
  Boxes(const StridedCopy& whole, Side major, int64_t most_bytes, int64_t minor_bytes = kFewLines);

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
