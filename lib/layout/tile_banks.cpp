#include "layout/tile_banks.hpp"

#include <array>
#include <bit>
#include <utility>

#include "layout/tile_store.hpp"

namespace fundal {
namespace {

constexpr int kBanks = 32;
constexpr int kWarpThreads = 32;
constexpr int kSampledWarps = 4;
constexpr int kSampledThreads = kSampledWarps * kWarpThreads;
constexpr unsigned kBankLineBytes = 128;

// The slot of one word that each thread gathers, for warps from all over a tile, each at another step of its chunk.
using Sample = std::array<int, kSampledThreads>;

Sample sample_slots(const TilePlan& plan, const std::byte* dst, const std::byte* src) {
  const int warps_in_tile = plan.dst.rows * plan.dst.chunks.value() / kWarpThreads;
  Sample slots{};
  TileRow row{};
  int row_index = -1;
  for (int thread = 0; thread < kSampledThreads; ++thread) {
    const int warp = thread / kWarpThreads;
    int index = warp * warps_in_tile / kSampledWarps * kWarpThreads + thread % kWarpThreads;
    const int chunk = take_chunk(plan, index);
    if (std::exchange(row_index, index) != index) row = find_row<Side::dst>(plan, dst, src, 0, index);

    const int skew = low_bits(pointer_to(address_of(dst) + row.offset), kStoreAlignment);
    const int step = (5 * warp ^ (plan.word <= 4 ? 4 * first_quarter_of(chunk) : 0)) % kChunkBytes;
    const int first = std::max(chunk * kChunkBytes - skew, 0);
    slots[static_cast<std::size_t>(thread)] = row.slot + column_slot(plan, (first + step) / plan.word);
  }
  return slots;
}

// A pass serves one line of each bank, to as many threads as want it. Stops counting once it has reached `enough`.
int count_passes(const Sample& slots, int word, int shift, int enough) {
  const auto bank_bytes = static_cast<unsigned>(std::max(word, 4));
  const std::size_t threads_together = kBankLineBytes / bank_bytes;
  int passes = 0;
  for (std::size_t first = 0; first < slots.size() && passes < enough; first += threads_together) {
    std::array<std::uint64_t, kBanks> lines_of_bank{};  // as a hashed set, which is exact enough
    std::array<std::uint8_t, kBanks> line_count{};
    for (const int slot : std::span(slots).subspan(first, threads_together)) {
      const auto address = static_cast<unsigned>(swizzled(slot, shift));
      const unsigned bank = address % kBankLineBytes >> std::countr_zero(bank_bytes);
      const std::uint64_t line = std::uint64_t{1} << (address / kBankLineBytes % 61);
      if ((lines_of_bank[bank] & line) == 0) ++line_count[bank];
      lines_of_bank[bank] |= line;
    }
    passes += std::ranges::max(line_count);
  }
  return passes;
}

}  // namespace

// Wider words make fewer gathers, and so can afford more passes for each.
bool is_good_enough(int passes, int word) { return passes <= kSampledWarps * (word <= 2 ? 1 : word / 2) + 1; }

int choose_swizzle(TilePlan& plan, const std::byte* dst, const std::byte* src) {
  const Sample slots = sample_slots(plan, dst, src);
  int fewest = INT32_MAX;
  for (const int shift : {kNoSwizzle, 3, 4, 5, 6, 7, 8}) {
    // Swizzling costs instructions, so it must save more than a little.
    const int passes = count_passes(slots, plan.word, shift, fewest) + (shift == kNoSwizzle ? 0 : kSampledWarps / 2);
    if (passes < fewest) {
      fewest = passes;
      plan.swizzle_shift = shift;
    }
    if (is_good_enough(fewest, plan.word)) break;
  }
  return fewest;
}

}  // namespace fundal
