#include <set>

#include "support/arenas.hpp"
#include "support/random_views.hpp"

using namespace support;

TEST_CASE("A batch refuses just those random sections of one array that share an element with an earlier one") {
  const Extents shape{200, 6, 5, 4};
  const Memory array(4 * 200 * 6 * 5 * 4);
  const Memory source(array.size());
  RandomViews random(seed());
  for (int round = 0; round < 20; ++round) {
    const Batch batch;
    std::set<const std::byte*> written;
    for (int copy = 0; copy < 100; ++copy) {
      fundal_view dst = dense(array.data(), 4, shape);
      for (int k = 0; k < dst.rank; ++k) {
        const int64_t count = 1 + random.below(3);
        dst = section(dst, k, random.below(dst.extent[k] - count + 1), count);
        if (random.one_in(4)) dst = section(dst, k, count - 1, count, -1);
      }
      std::vector<const std::byte*> elements;
      for_each_element(dst, 0, element_count(dst), [&](const std::byte* element) { elements.push_back(element); });
      const bool conflicts =
          std::ranges::any_of(elements, [&](const std::byte* element) { return written.contains(element); });
      const fundal_view src = dense(source.data(), 4, extents_of(dst));
      REQUIRE(fundal_batch_add(batch, &dst, &src) == (conflicts ? 108 : 0));
      if (!conflicts) written.insert(elements.begin(), elements.end());
    }
  }
}

TEST_CASE("A batch copies a face between each pair of many blocks, with the block's index first or last") {
  constexpr int64_t kBlocks = 301;
  const Memory memory(8 * kBlocks * 4 * 9 * 7);
  for (const fundal_view& blocks : {dense(memory.data(), 8, {kBlocks, 4, 9, 7}),
                                    permuted(dense(memory.data(), 8, {4, 9, 7, kBlocks}), {3, 0, 1, 2})}) {
    Bytes expected = random_bytes(memory.size(), 2);
    memory.write(expected);
    const Batch batch;
    for (int64_t block = 0; block < kBlocks; ++block) {
      const fundal_view ghost = section(section(blocks, 0, block * 11 % kBlocks, 1), 1, 0, 1);
      const fundal_view edge = section(section(blocks, 0, block * 17 % kBlocks, 1), 1, 2, 1);
      expect_ok(fundal_batch_add(batch, &ghost, &edge));
      scatter(moved(ghost, memory.data(), expected.data()), gathered(moved(edge, memory.data(), expected.data())));
    }
    expect_ok(fundal_batch_run(batch, nullptr));
    expect_same(memory.read(), expected);
  }
}

TEST_CASE("A batch runs a large transpose, with or without small copies beside it") {
  const Memory in(8 * 700 * 600);
  const Memory out(in.size() + 8);
  const Bytes values = random_bytes(in.size(), 1);
  in.write(values);
  const fundal_view src = permuted(dense(in.data(), 8, {700, 600}), {1, 0});
  const fundal_view dst = dense(out.data(), 8, {600, 700});
  Bytes expected = gathered(moved(src, in.data(), values.data()));
  const Batch batch;
  expect_ok(fundal_batch_add(batch, &dst, &src));
  expect_ok(fundal_batch_run(batch, nullptr));
  expect_same(read(out.data(), in.size()), expected);

  const fundal_view first = dense(in.data(), 8, {1});
  const fundal_view last = dense(out.data() + in.size(), 8, {1});
  expect_ok(fundal_batch_add(batch, &last, &first));
  expect_ok(set_bytes(out.data(), out.size(), 0));
  expect_ok(fundal_batch_run(batch, nullptr));
  expected.insert(expected.end(), values.begin(), values.begin() + 8);
  expect_same(out.read(), expected);
}

TEST_CASE("A batch packs and unpacks random sections, each time that it runs") {
  constexpr int64_t kRoom = 256 * KiB;
  constexpr int64_t kCopies = 24;
  RandomViews random(1);
  const Memory arrays(kCopies * kRoom);
  const Memory buffer(kCopies * kRoom, GENERATE(as<int>(), FUNDAL_SPACE_DEVICE, FUNDAL_SPACE_PINNED));
  const Batch pack;
  const Batch unpack;
  std::vector<fundal_view> sections;
  for (int64_t k = 0; k < kCopies; ++k) {
    const int64_t size = random.element_size();
    sections.push_back(random.view(arrays.data() + k * kRoom, kRoom, size, random.shape(kRoom / 4 / size), false));
    const fundal_view packed = dense(buffer.data() + k * kRoom, size, {element_count(sections.back())});
    expect_ok(fundal_batch_add(pack, &packed, &sections.back()));
    expect_ok(fundal_batch_add(unpack, &sections.back(), &packed));
  }

  const Stream stream;
  for (const unsigned seed : {1U, 2U}) {
    const Bytes values = random_bytes(arrays.size(), seed);
    arrays.write(values);
    expect_ok(fundal_batch_run(pack, nullptr));
    Bytes expected = all(arrays.size(), 0);
    arrays.write(expected);
    expect_ok(fundal_batch_run(unpack, stream));
    stream.sync();
    int64_t offset = 0;
    for (const fundal_view& view : sections) {
      const Bytes packed = gathered(moved(view, arrays.data(), values.data()));
      expect_same(read(buffer.data() + offset, std::ssize(packed)), packed);
      scatter(moved(view, arrays.data(), expected.data()), packed);
      offset += kRoom;
    }
    expect_same(arrays.read(), expected);
  }
}

TEST_CASE("A batch refuses what it cannot keep or run at once") {
  const Memory a(800);
  auto b = std::make_unique<Memory>(800, FUNDAL_SPACE_DEVICE, "beta");
  const Memory pageable(800, kPageable);
  a.write(all(800, 1));
  const Batch batch;
  const auto add = [&](const void* dst, const void* src, int64_t count = 50) {
    const fundal_view to = dense(dst, 8, {50});
    const fundal_view from = dense(src, 8, {count});
    return fundal_batch_add(batch, &to, &from);
  };
  expect_ok(fundal_batch_run(batch, nullptr));
  expect_failure(add(a.data(), pageable.data()), 108, {"source", "device or pinned"});
  expect_failure(add(a.data(), b->data(), 49), 107, {"[50]", "[49]"});
  expect_failure(add(a.data(), a.data() + 8), 108, {"overlap"});
  expect_ok(add(a.data(), b->data()));
  expect_failure(add(b->data() + 400, a.data()), 108, {"copy 1"});

  b.reset();
  b = std::make_unique<Memory>(800);
  expect_failure(fundal_batch_run(batch, nullptr), 103, {"fundal_batch_run", "beta", "freed"});
  expect_same(a.read(), all(800, 1));
}
