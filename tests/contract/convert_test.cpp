// Copies between the two real types, and the two complex ones, against a plain loop.
#include "support/arenas.hpp"

using namespace support;

namespace {

template <class To, class From>
Bytes assigned(const Bytes& source) {
  const std::vector<From> values = values_of<From>(source);
  return bytes_of(std::vector<To>(values.begin(), values.end()));
}

// Random bits are mostly beyond real32's range, so every other real64 is moved into it or to its edges.
Bytes random_reals(int64_t bytes, std::uint64_t round) {
  std::vector<std::uint64_t> words = values_of<std::uint64_t>(random_bytes(bytes, round));
  for (std::size_t k = 0; k < words.size(); k += 2) {
    const std::uint64_t exponent = k % 64 == 0 ? 2047 : 1023 - 155 + words[k] % 290;
    words[k] = (words[k] & ~(std::uint64_t{2047} << 52U)) | exponent << 52U;
  }
  return bytes_of(words);
}

}  // namespace

TEST_CASE("Random views are converted as by an assignment, between any two kinds of memory", "[views]") {
  RandomViews random(seed());
  const Arenas arenas;
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_ROUNDS", 3000) / 3; ++round) {
    CAPTURE(seed(), round);
    const Memory& dst_block = arenas.any(random);
    const Memory& src_block = arenas.any(random);
    const bool narrows = random.one_in(2);
    const int numbers = random.one_in(3) ? 2 : 1;
    const int to = narrows ? 4 : 8;
    const int from = narrows ? 8 : 4;
    const auto type = [&](int bytes) { return FUNDAL_TYPE_REAL32 + bytes / 8 + 2 * (numbers - 1); };

    const Extents shape = random.shape(kArenaBytes / 32 / numbers);
    const fundal_view dst = aligned_view(random, dst_block, to * numbers, to, shape, false);
    int64_t used = random.used();
    const fundal_view src = aligned_view(random, src_block, from * numbers, from, shape, true);
    used = (std::max(used, random.used()) + 7) / 8 * 8;

    const Bytes source = random_reals(used, static_cast<std::uint64_t>(round));
    Bytes expected = &src_block == &dst_block ? source : all(used, 0x5A);
    src_block.write(source);
    dst_block.write(expected);
    expect_ok(fundal_convert(&dst, type(to), &src, type(from), random.one_in(3) ? fundal_stream{stream} : nullptr));
    stream.sync();

    const Bytes values = gathered(moved(src, src_block.data(), source.data()));
    scatter(moved(dst, dst_block.data(), expected.data()),
            narrows ? assigned<float, double>(values) : assigned<double, float>(values));
    expect_same(read(dst_block.data(), used), expected);
  }
}

TEST_CASE("A conversion that is cut into pieces on its way to or from the host arrives whole", "[bulk]") {
  const Extents shape = GENERATE(Extents{5'000'003, 1}, Extents{2301, 2203});
  const int space = GENERATE(as<int>(), kPageable, FUNDAL_SPACE_PINNED);
  const int64_t count = shape[0] * shape[1];
  const Memory device(8 * count);
  const Memory host(4 * count, space);
  const Bytes source = random_reals(8 * count, 1);
  device.write(source);
  const fundal_view wide = permuted(dense(device.data(), 8, shape), {1, 0});
  const fundal_view narrow = dense(host.data(), 4, {shape[1], shape[0]});

  expect_ok(fundal_convert(&narrow, FUNDAL_TYPE_REAL32, &wide, FUNDAL_TYPE_REAL64, nullptr));
  expect_same(host.read(), assigned<float, double>(gathered(moved(wide, device.data(), source.data()))));
  expect_ok(fundal_convert(&wide, FUNDAL_TYPE_REAL64, &narrow, FUNDAL_TYPE_REAL32, nullptr));
  expect_same(device.read(), assigned<double, float>(assigned<float, double>(source)));
}

TEST_CASE("A batch converts as it packs and unpacks") {
  const Memory array(8 * 30 * 40);
  const Memory buffer(4 * 3 * 40, FUNDAL_SPACE_PINNED);
  Bytes values = random_reals(array.size(), 1);
  array.write(values);
  const fundal_view face = section(dense(array.data(), 8, {30, 40}), 0, 2, 3);
  const fundal_view packed = dense(buffer.data(), 4, {120});
  const Batch pack;
  const Batch unpack;
  expect_ok(fundal_batch_add_converting(pack, &packed, FUNDAL_TYPE_REAL32, &face, FUNDAL_TYPE_REAL64));
  expect_ok(fundal_batch_add_converting(unpack, &face, FUNDAL_TYPE_REAL64, &packed, FUNDAL_TYPE_REAL32));
  expect_ok(fundal_batch_run(pack, nullptr));
  expect_ok(fundal_batch_run(unpack, nullptr));

  const fundal_view host_face = moved(face, array.data(), values.data());
  expect_same(buffer.read(), assigned<float, double>(gathered(host_face)));
  scatter(host_face, assigned<double, float>(buffer.read()));
  expect_same(array.read(), values);
}

TEST_CASE("A conversion refuses types that do not convert or do not fit their views") {
  const Memory out(400, FUNDAL_SPACE_DEVICE, "picture");
  const Memory in(808);
  out.write(all(400, 1));
  const fundal_view dst = dense(out.data(), 4, {100});
  const auto convert = [&](fundal_type to, fundal_type from, int64_t offset = 0, int64_t count = 100) {
    const fundal_view src = dense(in.data() + offset, 8, {count});
    return fundal_convert(&dst, to, &src, from, nullptr);
  };
  expect_failure(convert(FUNDAL_TYPE_INT32, FUNDAL_TYPE_REAL64), 108, {"real64 does not convert to int32", "picture"});
  expect_failure(convert(FUNDAL_TYPE_REAL32, FUNDAL_TYPE_COMPLEX_REAL32), 108, {"does not convert"});
  expect_failure(convert(FUNDAL_TYPE_REAL64, FUNDAL_TYPE_REAL64), 108, {"4 bytes", "real64"});
  expect_failure(convert(FUNDAL_TYPE_REAL32, 99), 108, {"type 99"});
  expect_failure(convert(FUNDAL_TYPE_REAL32, FUNDAL_TYPE_REAL64, 4), 108, {"multiple of 8"});
  expect_failure(convert(FUNDAL_TYPE_REAL32, FUNDAL_TYPE_REAL64, 0, 99), 107, {"[100]", "[99]"});
  expect_same(out.read(), all(400, 1));
}
