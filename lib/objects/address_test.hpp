// Telling a pointer from a number, for the components of a mirror that were never attached.
#pragma once

#include <optional>
#include <vector>

#include "base/numbers.hpp"

namespace fundal {

// Goes by the process's memory as it is when first asked. In doubt, a word is a number.
class AddressTest {
 public:
  bool operator()(int64_t word);

 private:
  std::optional<std::vector<Span>> mappings_;
};

}  // namespace fundal
