#include <cmath>
#include <list>
#include <random>

#include "groups.hpp"

namespace bench {

using namespace support;

namespace {

constexpr int kPairs = 2000;

// Many pairs a call, so that the waits that clear the quarantine are averaged in.
Action pairs_of(int64_t bytes, fundal_stream stream) {
  return [=] {
    const fundal_alloc_options options{sizeof options, FUNDAL_CURRENT_DEVICE, FUNDAL_SPACE_DEVICE, stream, nullptr};
    for (int k = 0; k < kPairs; ++k) {
      void* block = nullptr;
      must(fundal_alloc(&block, unsigned_size(bytes), &options));
      must(fundal_free_on(block, stream));
    }
  };
}

double seconds_per_pair(int64_t bytes) {
  return time_calls(pairs_of(bytes, nullptr), [] {}).ours / kPairs;
}

// Patches of 4 KiB to 32 MiB come and go, and the mesh swells and shrinks. Returns the most that was reserved.
int64_t run_refinement_trace(int64_t& peak_in_use) {
  std::mt19937 random(1);
  std::vector<std::unique_ptr<Memory>> patches;
  int64_t in_use = 0;
  int64_t most_reserved = 0;
  for (int regrid = 0; regrid < 200; ++regrid) {
    for (auto& patch : patches) {
      if (random() % 4 != 0) continue;
      in_use -= patch->size();
      patch.reset();
    }
    std::erase(patches, nullptr);
    const double target = 2.0 * GiB * (1.5 - std::cos(regrid / 10.0));
    while (static_cast<double>(in_use) < target) {
      const double bytes = 4096 * std::exp2(13 * static_cast<double>(random() % 1000) / 1000);
      in_use += patches.emplace_back(std::make_unique<Memory>(std::llround(bytes)))->size();
      peak_in_use = std::max(peak_in_use, in_use);
      most_reserved = std::max(most_reserved, stats().reserved_bytes);
    }
  }
  return most_reserved;
}

}  // namespace

void allocation(Bench& bench) {
  // 17 MiB is the smallest block that has a slab, and so a wait, to itself.
  const Extents sizes{4 * KiB, 64 * KiB, MiB, 16 * MiB, 17 * MiB, 32 * MiB, 64 * MiB, 256 * MiB, GiB};
  must(fundal_finalize());

  bench.report.begin_group("allocation", "the vendor's malloc and free");
  for (const int64_t bytes : sizes) {
    const Seconds seconds = time_calls(pairs_of(bytes, nullptr), [&] {
      for (int k = 0; k < 10; ++k) bench.vendor->release(bench.vendor->allocate(unsigned_size(bytes)));
    });
    bench.report.add_time(size_name(bytes), seconds.ours / kPairs, seconds.baseline / 10);
  }

  bench.report.begin_group("stream-allocation", "the vendor's stream-ordered malloc and free");
  for (const int64_t bytes : sizes) {
    const Stream stream;
    void* const native = stream.native();
    const Seconds seconds = time_calls(pairs_of(bytes, stream), [&] {
      for (int k = 0; k < kPairs; ++k) bench.vendor->allocate_and_release(unsigned_size(bytes), native);
    });
    bench.report.add_time(size_name(bytes), seconds.ours / kPairs, seconds.baseline / kPairs);
  }

  bench.report.begin_group("crowded-allocation", "the same with no other live block");
  for (const int64_t bytes : {4 * KiB, MiB}) {
    must(fundal_pool_trim());
    const double alone = seconds_per_pair(bytes);
    std::list<Memory> crowd;
    for (int k = 0; k < 100'000; ++k) crowd.emplace_back(256 * (1 + k % 32));
    bench.report.add_time(size_name(bytes) + " among 100,000", seconds_per_pair(bytes), alone);
  }
}

void memory_overhead(Bench& bench) {
  must(fundal_finalize());
  bench.report.begin_group("memory", "the peak in use");
  int64_t peak_in_use = 0;
  const int64_t reserved = run_refinement_trace(peak_in_use);
  bench.report.add_size("reserved on a mesh-refinement trace", static_cast<double>(reserved),
                        static_cast<double>(peak_in_use));
  if (bench.vendor == nullptr) return;

  bench.report.begin_group("scratch", "its bound of 256 MiB");
  for (const int64_t planes : {32, 320}) {
    must(fundal_finalize());
    const Extents extents{1024, 1024, planes};
    const std::vector perm{2, 1, 0};
    const Memory host(8 * MiB * planes, kPageable);
    const Memory device(host.size());
    const int64_t reserved_before = stats().reserved_bytes;
    must(fundal_permute(device.data(), host.data(), 8, 3, extents.data(), perm.data(), nullptr));
    must(fundal_permute(host.data(), device.data(), 8, 3, extents.data(), perm.data(), nullptr));
    const int64_t scratch = stats().staging_bytes + stats().reserved_bytes - reserved_before;
    bench.report.add_size("transposing " + std::to_string(8 * planes) + " MiB", static_cast<double>(scratch),
                          256.0 * MiB);
  }
}

}  // namespace bench
