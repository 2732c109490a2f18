// Copies that the CPU makes. The two sides must not overlap.
#pragma once

#include "kernels/cpu/cpu_vectors.hpp"
#include "system/workers.hpp"
#include "views/strided_copy.hpp"

namespace fundal {

// Streaming bypasses the cache, which pays where the destination will not be read again before it is evicted.
enum class Stores { cached, streaming };

Stores stores_for(int64_t bytes);

void copy_on_cpu(const StridedCopy& copy, Workers& workers, const CpuVectors& vectors = fastest_vectors());

// On the calling thread, run by run. The fastest way where the two sides have the same order.
void copy_run_by_run(const StridedCopy& copy, Stores stores, const CpuVectors& vectors = fastest_vectors());

}  // namespace fundal
