// Random copies against a plain loop, and random histories against a model.
#include <array>
#include <deque>
#include <map>
#include <optional>

#include "support/arenas.hpp"

using namespace support;

TEST_CASE("Random views are copied and filled as by a plain loop, gaps and all", "[views]") {
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;

  for (int round = 0; round < from_environment("TEST_ROUNDS", 3000); ++round) {
    CAPTURE(seed(), round);
    const Memory& dst_block = arenas.any(random);
    const Memory& src_block = arenas.any(random);
    const int64_t size = random.element_size();
    const Extents shape = random.shape(kArenaBytes / 4 / size);
    const fundal_view dst = random.view(dst_block.data(), kArenaBytes, size, shape, false);
    int64_t used = random.used();
    const fundal_view src = random.view(src_block.data(), kArenaBytes, size, shape, true);
    used = std::max(used, random.used());

    Bytes expected = random_bytes(used, static_cast<std::uint64_t>(round));
    const Bytes source = &src_block == &dst_block ? expected : random_bytes(used, ~static_cast<std::uint64_t>(round));
    src_block.write(source);
    dst_block.write(expected);

    fundal_stream order = random.one_in(3) ? fundal_stream{stream} : nullptr;
    fundal_view values = moved(src, src_block.data(), source.data());
    if (random.one_in(8)) {
      std::ranges::fill(values.stride, 0);
      expect_ok(fundal_fill(&dst, values.data, order));
    } else {
      expect_ok(fundal_copy(&dst, &src, order));
    }
    if (order != nullptr) stream.sync();
    scatter(moved(dst, dst_block.data(), expected.data()), gathered(values));
    expect_same(read(dst_block.data(), used), expected);
  }
}

TEST_CASE("Random histories keep every live block whole and every count right", "[histories]") {
  struct Live {
    int64_t bytes;
    int value;
    std::size_t stream;  // 0 for none
  };
  RandomViews random(seed());
  std::map<std::byte*, Live> live;
  std::array<std::optional<Stream>, 4> streams;
  const auto handle = [&](std::size_t k) { return streams.at(k) ? fundal_stream{*streams.at(k)} : nullptr; };
  int64_t bytes = 0;

  const auto release = [&](std::map<std::byte*, Live>::iterator block) {
    const auto [size, value, stream] = block->second;
    if (random.one_in(2)) {
      Bytes seen(unsigned_size(size));
      expect_ok(fundal_memcpy(seen.data(), block->first, seen.size(), handle(stream)));
      expect_same(seen, all(size, value));
    }
    // Work that is still queued when the block changes hands.
    expect_ok(set_bytes(block->first, size, 0xEE, handle(stream)));
    expect_ok(fundal_free_on(block->first, random.one_in(3) ? nullptr : handle(stream)));
    bytes -= size;
    live.erase(block);
  };

  for (int round = 0; round < from_environment("TEST_ROUNDS", 5000); ++round) {
    CAPTURE(seed(), round);
    const auto stream = unsigned_size(random.below(4));
    if (random.one_in(200)) {
      expect_ok(fundal_pool_trim());
    } else if (stream > 0 && random.one_in(50)) {
      streams.at(stream).emplace();
    } else if (random.below(40) < std::ssize(live)) {
      release(std::next(live.begin(), random.below(std::ssize(live))));
    } else {
      const Live block{random.one_in(100) ? 12 * MiB : random.below(64 * KiB), round % 200,
                       streams.at(stream) ? stream : 0};
      const fundal_alloc_options options = on_stream(handle(stream));
      void* address = nullptr;
      expect_ok(fundal_alloc(&address, unsigned_size(block.bytes), &options));
      expect_ok(set_bytes(address, block.bytes, block.value, handle(stream)));
      const auto [added, is_new] = live.emplace(static_cast<std::byte*>(address), block);
      REQUIRE(is_new);
      REQUIRE((added == live.begin() || std::prev(added)->first + std::prev(added)->second.bytes <= added->first));
      REQUIRE((std::next(added) == live.end() || added->first + block.bytes <= std::next(added)->first));
      bytes += block.bytes;
    }
    REQUIRE(stats().allocs == std::ssize(live));
    REQUIRE(stats().bytes == bytes);
  }
  while (!live.empty()) release(live.begin());
}
