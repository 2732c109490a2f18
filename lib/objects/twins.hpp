// Device twins of host arrays, which loops find by the host's address.
#pragma once

#include "runtime/runtime.hpp"

namespace fundal {

void create_twin(Runtime& runtime, const View& host, const void* element, int device);
void destroy_twin(Runtime& runtime, const View& host);

// `twin_side` is the side of the copy that the twin is on.
void update_twin(Runtime& runtime, const View& host, Side twin_side, OptionalStream stream);

}  // namespace fundal
