// The GPU's own kernels on the CPU, where a block's threads take turns.
#pragma once

#include <functional>

#include "system/workers.hpp"

namespace fundal {

struct Kernel;

// Shares the blocks among the workers.
void run_on_cpu(const Kernel& kernel, Workers& workers);

// On the calling thread, with every address passed through `translate`.
using Translate = std::function<std::byte*(const void* address)>;
void emulate(const Kernel& kernel, const Translate& translate);

}  // namespace fundal
