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

// In passes over the banks, for each gather.
constexpr double kFreePasses = 2;  // with no more, something else sets the pace
constexpr double kBaseCost = 1;
constexpr double kSwizzleCost = 0.3;
constexpr double kInterleavingCost = 0.3;

int bank_bytes(int word) { return std::max(word, kGpuLineBytes / kBanks); }

// The different places that a warp reads in one gather. Threads that want the same one share a pass, under any swizzle.
class WarpGather {
 public:
  // Each sampled warp is in another part of the tile, and at another step of its chunk.
  WarpGather(const TilePlan& plan, const std::byte* dst, const std::byte* src, int warp_threads, int sample)
      : bank_shift_(std::countr_zero(static_cast<unsigned>(bank_bytes(plan.word)))) {
    const int warp = sample * (plan.dst.rows * plan.dst.chunks.value() / warp_threads) / kSampledWarps;
    std::array<std::uint16_t, 251> seen{};  // a hashed set that may forget, which is exact enough
    TileRow row{};
    int row_index = -1;
    // Wide words are served a part of the warp at a time, and the first stands for all.
    for (int thread = 0; thread < kGpuLineBytes >> bank_shift_; ++thread) {
      int index = warp * warp_threads + thread;
      const int chunk = take_chunk(plan, index);
      if (std::exchange(row_index, index) != index) row = find_row<Side::dst>(plan, dst, src, 0, index);

      const int skew = low_bits(pointer_to(address_of(dst) + row.offset), kStoreAlignment);
      const int step = (5 * sample ^ (plan.word <= 4 ? 4 * first_quarter_of(chunk) : 0)) % kChunkBytes;
      const int first = std::max(chunk * kChunkBytes - skew, 0);
      const int slot = row.slot + column_slot(plan, (first + step) / plan.word);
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

GatherCost choose_swizzle(TilePlan& plan, const std::byte* dst, const std::byte* src, int warp_threads) {
  const auto warp_at = [&](int part) { return WarpGather(plan, dst, src, warp_threads, part); };
  const std::array<WarpGather, kSampledWarps> sample{warp_at(0), warp_at(1), warp_at(2), warp_at(3)};

  GatherCost least{std::numeric_limits<double>::infinity(), false};
  for (const int shift : kShifts) {
    double passes = 0;
    for (const WarpGather& warp : sample) passes += warp.passes(shift) / double{kSampledWarps};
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
