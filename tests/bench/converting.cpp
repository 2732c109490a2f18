// Copies from real64 to real32.
#include "ghost_cells.hpp"
#include "groups.hpp"
#include "reals.hpp"

namespace bench {

using namespace support;

void converting_copies(Bench& bench) {
  bench.report.begin_group("converting", "a plain device copy that moves as many bytes");
  const int64_t most = std::ranges::max(bench.listed, {}, &Shape::bytes).bytes() / 8;
  const std::vector<double> wide = reals_spanning(100, most);
  const std::vector<float> narrow(wide.begin(), wide.end());
  const Memory source(8 * most);
  const Memory result(8 * most);
  const Stream stream;
  uploaded(source, wide);
  for (const Shape& shape : bench.listed) {
    if (shape.element_bytes != 8) continue;
    const fundal_view src = permuted(dense(source.data(), 8, shape.extents), shape.perm);
    const fundal_view dst = dense(result.data(), 4, extents_of(src));
    const auto ours = [&] { must(fundal_convert(&dst, FUNDAL_TYPE_REAL32, &src, FUNDAL_TYPE_REAL64, stream)); };
    scramble(result.data(), shape.bytes());
    ours();
    verify(shape.name, result.data(), permuted(dense(narrow.data(), 4, shape.extents), shape.perm));
    const int64_t plain_bytes = shape.bytes() * 3 / 4;
    const Seconds seconds = time_launches(stream, ours, [&] {
      bench.vendor->copy(result.data(), source.data(), unsigned_size(plain_bytes), stream.native());
    });
    bench.report.add_rate(shape.name, 2 * static_cast<double>(plain_bytes), seconds.ours, seconds.baseline);
  }
  bench.report.summarise();
}

void converting_download(Bench& bench) {
  bench.report.begin_group("output", "the same download without converting");
  const Extents shape{262, 262, 262, 5};
  const std::vector<double> wide = reals_spanning(100, element_count(dense(nullptr, 8, shape)));
  const std::vector<float> narrow(wide.begin(), wide.end());
  const Memory source(8 * std::ssize(wide));
  const fundal_view src = interior(dense(uploaded(source, wide), 8, shape));
  const Memory result(8 * element_count(src), FUNDAL_SPACE_PINNED);
  const fundal_view halved = dense(result.data(), 4, extents_of(src));
  const fundal_view whole = dense(result.data(), 8, extents_of(src));
  const auto ours = [&] { must(fundal_convert(&halved, FUNDAL_TYPE_REAL32, &src, FUNDAL_TYPE_REAL64, nullptr)); };
  ours();
  verify("a converting download", result.data(), interior(dense(narrow.data(), 4, shape)));
  const Seconds seconds = time_calls(ours, [&] { must(fundal_copy(&whole, &src, nullptr)); }, 5);
  bench.report.add_time("interior of 256^3 x 5 to pinned real32", seconds.ours, seconds.baseline);
}

}  // namespace bench
