// Growing and shrinking an array that keeps its values, by a tenth or at least by one.
#include "groups.hpp"

namespace bench {

using namespace support;

void resizing(Bench& bench) {
  bench.report.begin_group("resizing", "the vendor's copy of what is kept, and a synchronisation");
  const Source source(512 * MiB);
  const Memory spare(source.device.size());
  for (const Extents& shape : {Extents{64 * MiB}, Extents{16 * MiB, 4}, Extents{512, 512, 256}}) {
    fundal_view array = dense(nullptr, 8, shape);
    must(fundal_alloc(&array.data, source.host.size(), nullptr));
    must(fundal_memcpy(array.data, source.device.data(), source.host.size(), nullptr));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto grow_or_shrink = [&] {
        Extents upper = shape;
        if (array.extent[axis] == shape[axis]) upper[axis] += std::max<int64_t>(upper[axis] / 10, 1);
        for (int64_t& bound : upper) --bound;
        must(fundal_resize(&array, nullptr, nullptr, upper.data(), nullptr, nullptr));
      };
      const Seconds seconds = time_calls(
          grow_or_shrink, [&] { bench.vendor->copy_and_wait(spare.data(), source.device.data(), source.host.size()); },
          9, 2);
      verify("a resize", array.data, dense(source.host.data(), 8, shape));
      bench.report.add_time(
          "dimension " + std::to_string(axis + 1) + " of " + std::to_string(shape.size()) + ", 512 MiB", seconds.ours,
          seconds.baseline);
    }
    must(fundal_free(array.data));
  }
}

}  // namespace bench
