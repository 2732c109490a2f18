// Whole jobs that users would otherwise put together from the vendor's calls.
#include <array>
#include <cmath>
#include <optional>
#include <random>

#include "groups.hpp"

namespace bench {

using namespace support;

namespace {

struct Block {
  std::array<double*, 4> components;
  int64_t number;
};

}  // namespace

void pipeline(Bench& bench) {
  bench.report.begin_group("pipeline", "the same uploads, kernels and downloads in turn");
  constexpr int64_t kPieces = 64;
  constexpr std::size_t kPiece = 8 * MiB;
  const Bytes values = random_bytes(kPieces * kPiece, 1);
  const Memory input(std::ssize(values), FUNDAL_SPACE_PINNED);
  const Memory output(input.size(), FUNDAL_SPACE_PINNED);
  const Memory device(input.size());
  input.write(values);
  const std::array<Stream, 3> streams;

  // Stages of equal length: the kernel gets as many rounds as make it last as long as an upload.
  int rounds = 1000;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Seconds stage = time_launches(
        streams[0], [&] { bench.vendor->increment(device.data(), kPiece, rounds, streams[0].native()); },
        [&] { must(fundal_memcpy(device.data(), input.data(), kPiece, streams[0])); });
    rounds = static_cast<int>(std::ceil(rounds * stage.baseline / stage.ours));
  }

  const auto run_on = [&](std::size_t stream_count) {
    for (std::size_t piece = 0; piece < kPieces; ++piece) {
      const Stream& stream = streams.at(piece % stream_count);
      std::byte* const work = device.data() + piece * kPiece;
      must(fundal_memcpy(work, input.data() + piece * kPiece, kPiece, stream));
      bench.vendor->increment(work, kPiece, rounds, stream.native());
      must(fundal_memcpy(output.data() + piece * kPiece, work, kPiece, stream));
    }
    for (const Stream& stream : streams) stream.sync();
  };
  run_on(streams.size());
  Bytes expected = values;
  for (std::byte& value : expected) value = static_cast<std::byte>(static_cast<int>(value) + 1);
  verify("the pipeline", output.data(), dense(expected.data(), 8, {output.size() / 8}));
  const Seconds seconds = time_calls([&] { run_on(streams.size()); }, [&] { run_on(1); });
  bench.report.add_time("64 pieces of 8 MiB on three streams", seconds.ours, seconds.baseline);
}

void mirror_upload(Bench& bench) {
  bench.report.begin_group("mirror", "a vendor malloc and copy for each component");
  constexpr std::size_t kBlocks = 10'000;
  constexpr std::array<int64_t, 4> kLengths{8, 16, 27, 16};
  std::vector<Bytes> data;
  std::vector<Block> blocks(kBlocks);
  for (std::size_t k = 0; k < 4 * kBlocks; ++k) {
    data.push_back(random_bytes(8 * kLengths.at(k % 4), k));
    blocks[k / 4].components.at(k % 4) = reinterpret_cast<double*>(data.back().data());
  }

  std::optional<Mirror> mirror;
  const auto ours = [&] {
    mirror.emplace(blocks.data(), kBlocks * sizeof(Block));
    for (std::size_t k = 0; k < data.size(); ++k) {
      const fundal_view component{data[k].data(), 8, 1, {kLengths.at(k % 4)}, {8}};
      must(fundal_mirror_attach(*mirror, &blocks[k / 4], sizeof(Block), &component, sizeof(void*), 0));
    }
    must(fundal_mirror_to_device(*mirror));
  };
  std::vector<void*> separate;
  const auto one_by_one = [&] {
    for (const Bytes& component : data) {
      separate.push_back(bench.vendor->allocate(component.size()));
      bench.vendor->copy_blocking(separate.back(), component.data(), component.size());
    }
    must(fundal_sync());
  };

  std::vector<double> our_times;
  std::vector<double> baseline_times;
  for (int sample = 0; sample < 5; ++sample) {
    mirror.reset();
    our_times.push_back(wall_seconds(ours));
    baseline_times.push_back(wall_seconds(one_by_one));
    for (; !separate.empty(); separate.pop_back()) bench.vendor->release(separate.back());
  }

  const std::vector<Bytes> uploaded = data;
  for (Bytes& component : data) std::ranges::fill(component, std::byte{0});
  must(fundal_mirror_from_device(mirror.value()));
  if (data != uploaded) throw std::runtime_error("wrong result in the mirror");
  bench.report.add_time("create, attach and upload 10,000 x 4", median(our_times), median(baseline_times));
}

void kernel_heap(Bench& bench) {
  constexpr int kThreads = 100'000;
  if (!bench.vendor->size_own_heap(GiB)) {
    std::cout << "skipped heap: the vendor's own heap cannot be sized\n";
    return;
  }
  bench.report.begin_group("heap", "the vendor's malloc and free inside a kernel");
  std::mt19937 random(1);
  std::vector<int> sizes(kThreads);
  for (int& size : sizes) size = static_cast<int>(64 + random() % (4096 - 63));
  const Memory device_sizes(kThreads * sizeof(int));
  must(fundal_memcpy(device_sizes.data(), sizes.data(), kThreads * sizeof(int), nullptr));
  const Memory device_blocks(kThreads * sizeof(void*));
  auto* const blocks = reinterpret_cast<void**>(device_blocks.data());
  const Heap heap(GiB);
  const Stream stream;

  const auto run = [&](fundal_heap from, bool checking) {
    bench.vendor->allocate_in_kernel(from, blocks, reinterpret_cast<int*>(device_sizes.data()), kThreads,
                                     stream.native());
    if (checking) {
      std::vector<std::uintptr_t> starts(kThreads);
      must(fundal_memcpy(starts.data(), device_blocks.data(), unsigned_size(device_blocks.size()), stream));
      std::vector<std::pair<std::uintptr_t, std::uintptr_t>> ranges{{0, 1}};  // so that a null block overlaps
      for (std::size_t k = 0; k < starts.size(); ++k) ranges.emplace_back(starts[k], starts[k] + unsigned(sizes[k]));
      std::ranges::sort(ranges);
      if (std::ranges::adjacent_find(ranges, [](auto a, auto b) { return a.second > b.first; }) != ranges.end()) {
        throw std::runtime_error("a heap refused a request or gave out overlapping blocks");
      }
    }
    bench.vendor->free_in_kernel(from, blocks, kThreads, stream.native());
    stream.sync();
  };
  run(heap, true);
  run(nullptr, true);
  const Seconds seconds = time_calls([&] { run(heap, false); }, [&] { run(nullptr, false); }, 5);
  bench.report.add_time("100,000 threads, 64 B to 4 KiB", seconds.ours, seconds.baseline);
}

}  // namespace bench
