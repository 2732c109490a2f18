// Where cells that travel between ranks wait on their way to or from a snapshot.
#pragma once

#include "io/file.hpp"

namespace fundal::io {

// On the array's device if there is room, so that cells go straight from one GPU to another, and cross the bus in one
// run. Otherwise in host memory.
class Stopover {
 public:
  Stopover(const Part& part, const GlobalBox& cells);
  Stopover(const Stopover&) = delete;
  Stopover& operator=(const Stopover&) = delete;
  ~Stopover();

  [[nodiscard]] const Operand& array() const { return array_; }

 private:
  Operand array_;
  fundal_stream stream_;
  std::unique_ptr<std::byte[]> on_host_;
};

}  // namespace fundal::io
