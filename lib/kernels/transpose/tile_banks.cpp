// Shared memory has 32 banks, each of which serves one place at a time. So a warp's read takes as many passes as the
// busiest bank has different places. We replay a few warps' reads under each swizzle, and count.
#include "kernels/transpose/tile_banks.hpp"

#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "kernels/transpose/tile_store.hpp"

namespace fundal {
namespace {

constexpr int kBanks = 32;
constexpr int kSampledWarps = 4;

constexpr std::array kShifts{kNoSwizzle, 3, 4, 5, 6, 7, 8};
static_assert(kSwizzledBits << kShifts.back() <= UINT16_MAX, "the halves of a ColumnPair must not mix");

// Sampled warps are this many bytes further into their chunks, one from the next. Odd, to meet every alignment.
constexpr int kSampleStepBytes = 5;

// A prime, so that places a round distance apart do not collide.
constexpr std::size_t kRememberedPlaces = 251;

// In passes over the banks, for each read.
constexpr double kFreePasses = 2;     // with no more, something else sets the pace
constexpr double kBaseCost = 1;       // the other work that goes with a read
constexpr double kSwizzleCost = 0.3;  // this and the next are a few instructions each
constexpr double kInterleavingCost = 0.3;

int bank_bytes(int word) { return std::max(word, kGpuLineBytes / kBanks); }

// Which byte of its row the thread that stores a chunk is reading, at the moment of that sample.
int byte_read(const TilePlan& plan, const std::byte* dst, const TileRow& row, int chunk, int sample) {
  const int past_boundary = low_bits(pointer_to(address_of(dst) + row.offset), plan.store_alignment);
  const int start_of_chunk = std::max(chunk * kChunkBytes - past_boundary, 0);
  const int first_quarter_byte = plan.word <= 4 ? first_quarter_of(chunk) * (kChunkBytes / kQuarters) : 0;
  return start_of_chunk + ((kSampleStepBytes * sample) ^ first_quarter_byte) % kChunkBytes;
}

// The different places that a warp reads at once. Threads that want the same one share a pass, under any swizzle.
class WarpRead {
 public:
  // Each sampled warp is in another part of the tile, and at another step of its chunk.
  WarpRead(const TilePlan& plan, const std::byte* dst, const std::byte* src, int warp_threads, int sample)
      : bank_shift_(std::countr_zero(static_cast<unsigned>(bank_bytes(plan.word)))) {
    const int warp = sample * (plan.dst.rows * plan.dst.chunks.value() / warp_threads) / kSampledWarps;
    std::array<std::uint16_t, kRememberedPlaces> seen{};  // a hashed set that may forget, which is exact enough
    TileRow row{};
    int row_index = -1;
    // Wide words are served a part of the warp at a time, and the first stands for all.
    for (int thread = 0; thread < kGpuLineBytes >> bank_shift_; ++thread) {
      const ChunkPlace store = place_of_store(plan, plan.word, warp * warp_threads + thread);
      if (std::exchange(row_index, store.row) != store.row) row = find_row<Side::dst>(plan, dst, src, 0, store.row);

      const int slot = row.slot + column_slot(plan, byte_read(plan, dst, row, store.chunk, sample) / plan.word);
      const auto place = static_cast<std::uint16_t>((slot >> bank_shift_) + 1);
      if (std::exchange(seen[place % seen.size()], place) != place) slots_[count_++] = slot;
    }
  }

  [[nodiscard]] int passes(int shift) const {
    std::array<std::uint8_t, kBanks> places{};
    for (const int slot : std::span(slots_).first(count_)) {
      ++places[static_cast<unsigned>(swizzled(slot, shift)) % kGpuLineBytes >> bank_shift_];
    }
    return std::ranges::max(places);
  }

 private:
  int bank_shift_;
  std::size_t count_ = 0;
  std::array<int, kBanks> slots_{};
};

}  // namespace

ReadCost choose_swizzle(TilePlan& plan, const std::byte* dst, const std::byte* src, int warp_threads) {
  const auto warp_at = [&](int part) { return WarpRead(plan, dst, src, warp_threads, part); };
  const std::array<WarpRead, kSampledWarps> sample{warp_at(0), warp_at(1), warp_at(2), warp_at(3)};

  ReadCost least{std::numeric_limits<double>::infinity(), false};
  for (const int shift : kShifts) {
    double passes = 0;
    for (const WarpRead& warp : sample) passes += warp.passes(shift) / double{kSampledWarps};
    const double each = kBaseCost + std::max(passes, kFreePasses) + (shift == kNoSwizzle ? 0 : kSwizzleCost) +
                        (is_interleaved(plan) ? kInterleavingCost : 0);
    if (each * plan.dst.chunks.value() < least.total) {
      least = {each * plan.dst.chunks.value(), passes <= kFreePasses};
      plan.swizzle_shift = shift;
    }
    if (least.is_good_enough) break;
  }
  return least;
}

}  // namespace fundal
