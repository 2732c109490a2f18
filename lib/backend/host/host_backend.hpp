// The back end for machines without a GPU: ordinary memory, and streams whose work is done as it is issued.
#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "system/workers.hpp"

namespace fundal {

std::unique_ptr<Backend> open_host_backend(Workers& workers);

}  // namespace fundal
