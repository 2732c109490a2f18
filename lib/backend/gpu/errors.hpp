// The vendor's statuses, as our errors.
#pragma once

#include "backend/gpu/vendor.hpp"

namespace fundal {

// Throws unless the status is success, and leaves nothing in the last-error slot.
void check(vendor::Status status, const char* action);

// True, with the last-error slot cleared, if the status is the one that the caller can deal with.
bool is_expected(vendor::Status status, vendor::Status expected, const char* action);

}  // namespace fundal
