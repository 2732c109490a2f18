// Recognising the descriptor of a Fortran array that nobody has told us about.
#pragma once

#include <cstddef>
#include <span>

namespace fundal {

// The size of the descriptor that `bytes` begin with, in gfortran's layout or the standard's, which flang has. Else 0.
std::size_t descriptor_size(std::span<const std::byte> bytes);

}  // namespace fundal
