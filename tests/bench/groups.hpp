// The groups of measurements.
#pragma once

#include <iostream>

#include "measure.hpp"
#include "report.hpp"
#include "shapes.hpp"
#include "vendor_calls.hpp"

namespace bench {

struct Bench {
  Report report;
  VendorCalls* vendor = nullptr;  // null without a GPU
  std::vector<Shape> listed;
  std::vector<Shape> random;
  std::vector<Shape> listed_mid;
  std::vector<Shape> random_mid;
};

inline bool has_peers(const Bench& bench, const char* group) {
  if (!bench.vendor->has_peers()) std::cout << "skipped " << group << ": its baselines need CUDA\n";
  return bench.vendor->has_peers();
}

// Random bytes on the host, and the same on the device.
struct Source {
  explicit Source(int64_t bytes) : host(support::unsigned_size(bytes)), device(bytes) {
    in_parallel(bytes, [&](int64_t first, int64_t end) {
      support::randomise(host.data() + first, end - first, static_cast<std::uint64_t>(first));
    });
    device.write(host);
  }

  support::Bytes host;
  support::Memory device;
};

void listed_permutations(Bench& bench);
void random_permutations(Bench& bench);
void listed_mid_permutations(Bench& bench);
void random_mid_permutations(Bench& bench);

void interiors(Bench& bench);
void reversing_transposes(Bench& bench);
void batches(Bench& bench);
void halo_packing(Bench& bench);

void pageable_copies(Bench& bench);
void bound_copies(Bench& bench);
void copies_of_every_size(Bench& bench);
void transposing_copies(Bench& bench);
void face_copies(Bench& bench);
void fills(Bench& bench);

void converting_copies(Bench& bench);
void converting_download(Bench& bench);
void reductions(Bench& bench);
void gathers(Bench& bench);
void fresh_indices(Bench& bench);
void resizing(Bench& bench);
void allocation(Bench& bench);
void memory_overhead(Bench& bench);

void pipeline(Bench& bench);
void mirror_upload(Bench& bench);
void kernel_heap(Bench& bench);

}  // namespace bench
