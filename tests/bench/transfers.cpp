#include "groups.hpp"

namespace bench {

using namespace support;

namespace {

const char* space_name(int space) {
  return space == kPageable ? "pageable" : space == FUNDAL_SPACE_PINNED ? "pinned" : "device";
}

// Memory for both sides of a transfer, whichever way it goes. The source holds the random bytes.
struct Ends {
  Ends(const Source& source, const Memory& host, const Memory& spare, bool upload)
      : dst(upload ? spare.data() : host.data()), src(upload ? host.data() : source.device.data()) {
    if (upload) host.write(source.host);
  }

  std::byte* dst;
  std::byte* src;
};

std::string way_name(int space, bool upload) { return space_name(space) + std::string(upload ? " up " : " down "); }

// Calls `measure(name, ends)` for each direction between the device and that kind of host memory.
template <class Measure>
void both_ways(const Source& source, int space, Measure measure) {
  const Memory host(source.device.size(), space);
  const Memory spare(source.device.size());
  for (const bool upload : {true, false}) measure(way_name(space, upload), Ends(source, host, spare, upload));
}

Seconds time_flat_copy(Bench& bench, const Source& source, Ends ends, int64_t bytes, int samples, int calls) {
  const auto ours = [&] { must(fundal_memcpy(ends.dst, ends.src, unsigned_size(bytes), nullptr)); };
  scramble(ends.dst, bytes);
  ours();
  verify("a copy of " + size_name(bytes), ends.dst, dense(source.host.data(), 8, {bytes / 8}));
  return time_calls(
      ours, [&] { bench.vendor->copy_and_wait(ends.dst, ends.src, unsigned_size(bytes)); }, samples, calls);
}

}  // namespace

void pageable_copies(Bench& bench) {
  bench.report.begin_group("pageable", "the vendor's copy");
  const Source source(GiB);
  for (const int space : {kPageable, int{FUNDAL_SPACE_PINNED}}) {
    both_ways(source, space, [&](const std::string& way, Ends ends) {
      for (const int64_t bytes : {256 * MiB, GiB}) {
        const Seconds seconds = time_flat_copy(bench, source, ends, bytes, bytes < GiB ? 9 : 5, 1);
        bench.report.add_rate(way + size_name(bytes), static_cast<double>(bytes), seconds.ours, seconds.baseline);
      }
    });
  }
}

void copies_of_every_size(Bench& bench) {
  bench.report.begin_group("sizes", "the vendor's copy and a synchronisation");
  const Source source(64 * MiB);
  for (const int space : {kPageable, int{FUNDAL_SPACE_PINNED}}) {
    both_ways(source, space, [&](const std::string& way, Ends ends) {
      for (const int64_t bytes : {int64_t{8}, 4 * KiB, 64 * KiB, 128 * KiB, 256 * KiB, 512 * KiB, MiB, 2 * MiB, 4 * MiB,
                                  8 * MiB, 16 * MiB, 64 * MiB}) {
        const Seconds seconds = time_flat_copy(bench, source, ends, bytes, 15, bytes <= MiB ? 20 : 2);
        bench.report.add_time(way + size_name(bytes), seconds.ours, seconds.baseline);
      }
    });
  }
}

void transposing_copies(Bench& bench) {
  bench.report.begin_group("transposing", "our plain copy of the same 400^3 real64 array");
  const Extents cube{400, 400, 400};
  const int64_t bytes = 8 * cube[0] * cube[1] * cube[2];
  const Source source(bytes);
  for (const int space : {kPageable, int{FUNDAL_SPACE_PINNED}}) {
    both_ways(source, space, [&](const std::string& way, Ends ends) {
      for (const std::vector<int>& perm : {std::vector{1, 0, 2}, std::vector{2, 1, 0}}) {
        const std::string name = way + (perm[0] == 1 ? "swapping 1 and 2" : "swapping 1 and 3");
        const auto ours = [&] { must(fundal_permute(ends.dst, ends.src, 8, 3, cube.data(), perm.data(), nullptr)); };
        scramble(ends.dst, bytes);
        ours();
        verify(name, ends.dst, permuted(dense(source.host.data(), 8, cube), perm));
        const Seconds seconds =
            time_calls(ours, [&] { must(fundal_memcpy(ends.dst, ends.src, unsigned_size(bytes), nullptr)); });
        bench.report.add_rate(name, static_cast<double>(bytes), seconds.ours, seconds.baseline);
      }
    });
  }
}

void face_copies(Bench& bench) {
  bench.report.begin_group("faces", "the vendor's 2-D copy of a 3x500x500 face of a 500^3 real64 array");
  constexpr int64_t kSide = 500;
  constexpr int64_t kWidth = 3;
  const Source source(8 * kSide * kSide * kSide);
  const auto face_of = [](const void* array) { return section(dense(array, 8, {kSide, kSide, kSide}), 0, 0, kWidth); };
  const fundal_view face = face_of(source.device.data());

  for (const int space : {kPageable, int{FUNDAL_SPACE_PINNED}, int{FUNDAL_SPACE_DEVICE}}) {
    const Memory result(8 * element_count(face), space);
    const fundal_view packed = dense(result.data(), 8, extents_of(face));
    const auto ours = [&] { must(fundal_copy(&packed, &face, nullptr)); };
    scramble(result.data(), result.size());
    ours();
    verify("a face", result.data(), face_of(source.host.data()));
    const Seconds seconds = time_calls(ours, [&] {
      bench.vendor->copy_rows_and_wait({result.data(), 8 * kWidth, 0}, {face.data, 8 * kSide, 0},
                                       {8 * kWidth, kSide * kSide, 1});
    });
    bench.report.add_time(std::string("to ") + space_name(space), seconds.ours, seconds.baseline);
  }
}

void fills(Bench& bench) {
  bench.report.begin_group("fills", "the vendor's memset of 1 GiB");
  const Memory result(GiB);
  const Stream stream;
  for (const int64_t size : {1, 2, 3, 4, 8, 12, 16, 40, 63, 1001}) {
    const Bytes element = random_bytes(size, 1);
    const fundal_view view = dense(result.data(), size, {GiB / size});
    const auto ours = [&] { must(fundal_fill(&view, element.data(), stream)); };
    scramble(result.data(), GiB);
    ours();
    verify("a fill", result.data(), section(dense(element.data(), size, {1}), 0, 0, GiB / size, 0));
    const Seconds seconds =
        time_launches(stream, ours, [&] { bench.vendor->set_bytes(result.data(), 0x5A, GiB, stream.native()); });
    bench.report.add_rate(std::to_string(size) + "-byte elements", GiB, seconds.ours, seconds.baseline);
  }
}

}  // namespace bench
