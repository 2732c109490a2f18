#include "kernels/cpu/cpu_copy.hpp"

#include "kernels/cpu/cpu_convert.hpp"
#include "kernels/cpu/cpu_tiles.hpp"
#include "views/boxes.hpp"

namespace fundal {
namespace {

constexpr int64_t kBytesPerThread = 512 * KiB;  // less is not worth waking one for
constexpr int64_t kBoxBytes = 256 * KiB;
constexpr int64_t kLongRunBytes = 1 * KiB;
constexpr int64_t kLeastBytesForTiles = 64 * KiB;

template <class Move>
void for_each_run(const Axes& axes, int k, std::byte* dst, const std::byte* src, Move move) {
  const Axis axis = axes[k];
  if (k == 0) {
    for (int64_t i = 0; i < axis.extent; ++i) move(dst + i * axis.dst_stride, src + i * axis.src_stride);
  } else {
    for (int64_t i = 0; i < axis.extent; ++i) {
      for_each_run(axes, k - 1, dst + i * axis.dst_stride, src + i * axis.src_stride, move);
    }
  }
}

bool keeps_order(const StridedCopy& copy) { return std::ranges::is_sorted(fastest_first(copy.axes, Side::src)); }

void copy_box(const StridedCopy& copy, Stores stores, Workers& workers, const CpuVectors& vectors) {
  const int64_t threads = copy.bytes() / kBytesPerThread;
  const bool wants_tiles = copy.run < kLongRunBytes && !keeps_order(copy);
  if (const auto plan = wants_tiles ? plan_tiles(copy, cpu_tile_rules()) : std::nullopt) {
    Tickets tiles(plan->tiles);
    workers.share(threads, [&] {
      CpuTiles(*plan, copy, vectors, stores == Stores::streaming).run(tiles);
      finish_streaming();
    });
    return;
  }

  const Boxes boxes(copy, Side::dst, kBoxBytes);
  Tickets tickets(boxes.count());
  workers.share(threads, [&] {
    while (const auto index = tickets.take()) copy_run_by_run(boxes[*index], stores, vectors);
  });
}

}  // namespace

Stores stores_for(int64_t bytes) { return bytes >= 16 * MiB ? Stores::streaming : Stores::cached; }

void copy_on_cpu(const StridedCopy& copy, Workers& workers, const CpuVectors& vectors) {
  if (copy.bytes() < kLeastBytesForTiles) {
    copy_run_by_run(copy, Stores::cached, vectors);
    return;
  }
  const Boxes boxes(copy, Side::dst, kMostBytesPerLaunch);
  for (int64_t index = 0; index < boxes.count(); ++index) {
    copy_box(boxes[index], stores_for(copy.bytes()), workers, vectors);
  }
}

void copy_run_by_run(const StridedCopy& copy, Stores stores, const CpuVectors& vectors) {
  const auto copy_all = [&](auto move) {
    if (copy.axes.empty()) {
      move(copy.dst, copy.src);
    } else {
      for_each_run(copy.axes, copy.axes.size() - 1, copy.dst, copy.src, move);
    }
  };

  if (copy.conversion != Conversion::none) {
    const DefaultFloats floats;
    copy_all([&](std::byte* dst, const std::byte* src) { convert_run(copy.conversion, dst, src, copy.run); });
  } else if (stores == Stores::streaming && copy.run >= kLongRunBytes) {
    copy_all([&](std::byte* dst, const std::byte* src) { vectors.stream(dst, src, copy.run); });
    finish_streaming();
  } else if (kChunkBytes % copy.run == 0) {
    // With the size known to the compiler, a run is one load and one store.
    const auto copy_words = [&]<class Word>(Word) {
      copy_all([](std::byte* dst, const std::byte* src) { std::memcpy(dst, src, sizeof(Word)); });
    };
    FUNDAL_WITH_WORD(copy.run, copy_words)
  } else {
    const auto run = static_cast<std::size_t>(copy.run);
    copy_all([run](std::byte* dst, const std::byte* src) { std::memcpy(dst, src, run); });
  }
}

}  // namespace fundal
