// A solver's everyday copies: the interior of an array with ghost cells, reversed axes, and the faces of many blocks.
#include <array>

#include "ghost_cells.hpp"
#include "groups.hpp"

namespace bench {

using namespace support;

namespace {

constexpr int64_t kGhosts = BlockMesh::kGhosts;

// Through a dense array, which is all that verify can read.
void verify_view(const std::string& what, const fundal_view& result, const fundal_view& expected) {
  const Memory packed(element_count(result) * static_cast<int64_t>(result.element_size));
  const fundal_view dst = dense(packed.data(), static_cast<int64_t>(result.element_size), extents_of(result));
  must(fundal_sync());
  must(fundal_copy(&dst, &result, nullptr));
  verify(what, packed.data(), expected);
}

void time_interior(Bench& bench, int64_t side) {
  const int64_t padded = side + 2 * kGhosts;
  const Source source(8 * padded * padded * padded * 5);
  const Memory result(source.device.size());
  const Stream stream;
  const int64_t bytes = 8 * side * side * side * 5;
  const std::string size = std::to_string(side) + "^3 x 5: ";
  const auto whole = [&](const void* array) { return dense(array, 8, {side, side, side, 5}); };
  const auto inner = [&](const void* array) { return interior(dense(array, 8, {padded, padded, padded, 5}), kGhosts); };
  const auto swapped = [&](const void* array) { return permuted(inner(array), {2, 1, 0, 3}); };

  const auto time_copy = [&](const std::string& name, const fundal_view& dst, const auto& source_view) {
    const fundal_view src = source_view(source.device.data());
    scramble(result.data(), result.size());
    const Seconds seconds = time_launches(
        stream, [&] { must(fundal_copy(&dst, &src, stream)); },
        [&] { bench.vendor->copy(result.data(), source.device.data(), unsigned_size(bytes), stream.native()); });
    must(fundal_copy(&dst, &src, stream));
    verify_view(name, dst, source_view(source.host.data()));
    bench.report.add_rate(size + name, 2 * static_cast<double>(bytes), seconds.ours, seconds.baseline);
  };
  time_copy("interior to dense", whole(result.data()), inner);
  time_copy("dense to interior", inner(result.data()), whole);
  time_copy("interior to dense, swapping 1 and 3", whole(result.data()), swapped);

  const fundal_view dst = inner(result.data());
  double value = 1.5;
  const auto fill = [&] { must(fundal_fill(&dst, &value, stream)); };
  const Seconds seconds = time_launches(
      stream, fill, [&] { bench.vendor->set_bytes(result.data(), 0, unsigned_size(bytes), stream.native()); });
  fill();
  verify_view("the fill", dst, {&value, 8, 4, {side, side, side, 5}, {}});
  bench.report.add_rate(size + "filling the interior", static_cast<double>(bytes), seconds.ours, seconds.baseline);
}

// Axes x, y, z, the variables and the blocks.
fundal_view blocks_of(const void* array, int64_t padded, int64_t count, bool index_first) {
  if (!index_first) return dense(array, 8, {padded, padded, padded, 5, count});
  return permuted(dense(array, 8, {count, padded, padded, padded, 5}), {1, 2, 3, 4, 0});
}

// The blocks make a periodic grid, 16 by 16 by however many.
int neighbour_of(int block, int face, int count) {
  const std::array steps{1, 16, 256, count};
  const int step = steps.at(unsigned_size(face / 2));
  const int period = steps.at(unsigned_size(face / 2 + 1));
  return block / period * period + (block % period + (face % 2 == 0 ? period - step : step)) % period;
}

// From the first add to the end of planning, which the first run does.
double seconds_to_build(const Batch& batch, const fundal_view& blocks, int64_t ghosts, const Stream& stream) {
  const int64_t side = blocks.extent[0] - 2 * ghosts;
  const int count = static_cast<int>(blocks.extent[4]);
  const auto layer = [&](int block, int axis, int64_t first) {
    return layers(section(blocks, 4, block, 1), axis, first, ghosts);
  };
  return wall_seconds([&] {
    for (int block = 0; block < count; ++block) {
      for (int face = 0; face < 6; ++face) {
        const fundal_view dst = layer(block, face / 2, face % 2 == 0 ? 0 : side + ghosts);
        const fundal_view src = layer(neighbour_of(block, face, count), face / 2, face % 2 == 0 ? side : ghosts);
        must(fundal_batch_add(batch, &dst, &src));
      }
    }
    must(fundal_batch_run(batch, stream));
  });
}

void time_transpose_in_batch(Bench& bench) {
  bench.report.begin_group("transpose in a batch", "fundal_copy");
  for (const int64_t side : {int64_t{400}, int64_t{96}}) {
    const Source source(8 * side * side * side);
    const Memory result(source.device.size());
    const Stream stream;
    const auto turned = [&](const void* array) { return permuted(dense(array, 8, {side, side, side}), {2, 1, 0}); };
    const fundal_view dst = dense(result.data(), 8, {side, side, side});
    const fundal_view src = turned(source.device.data());
    const Batch batch;
    must(fundal_batch_add(batch, &dst, &src));
    scramble(result.data(), result.size());
    must(fundal_batch_run(batch, stream));
    verify("the batch's transpose", result.data(), turned(source.host.data()));
    const Seconds seconds = time_launches(
        stream, [&] { must(fundal_batch_run(batch, stream)); }, [&] { must(fundal_copy(&dst, &src, stream)); });
    bench.report.add_time(std::to_string(side) + "^3, swapping 1 and 3", seconds.ours, seconds.baseline);
  }
}

std::string layout_name(bool index_first) { return index_first ? "block index first" : "block index last"; }

void time_running_faces(Bench& bench) {
  bench.report.begin_group("block faces", "a kernel with a thread for each ghost cell");
  constexpr int64_t kPadded = BlockMesh::kSide + 2 * kGhosts;
  constexpr int kBlocks = BlockMesh::kBlocks;
  Source theirs(8 * kPadded * kPadded * kPadded * 5 * kBlocks);
  const Memory ours(theirs.device.size());
  std::vector<int> neighbours(6 * kBlocks);
  for (int k = 0; k < 6 * kBlocks; ++k) neighbours[unsigned_size(k)] = neighbour_of(k % kBlocks, k / kBlocks, kBlocks);
  const Memory table(4 * std::ssize(neighbours));
  must(fundal_memcpy(table.data(), neighbours.data(), unsigned_size(table.size()), nullptr));
  const Stream stream;

  for (const bool index_first : {false, true}) {
    must(fundal_memcpy(ours.data(), theirs.device.data(), unsigned_size(ours.size()), nullptr));
    const fundal_view blocks = blocks_of(ours.data(), kPadded, kBlocks, index_first);
    BlockMesh mesh{reinterpret_cast<double*>(theirs.device.data()), reinterpret_cast<const int*>(table.data()), {}};
    for (int k = 0; k < 5; ++k) mesh.strides[k] = blocks.stride[k] / 8;
    const Batch batch;
    seconds_to_build(batch, blocks, kGhosts, stream);
    const Seconds seconds = time_launches(
        stream, [&] { must(fundal_batch_run(batch, stream)); },
        [&] { bench.vendor->fill_ghost_cells(mesh, stream.native()); });
    must(fundal_memcpy(theirs.host.data(), theirs.device.data(), theirs.host.size(), nullptr));
    verify("the faces", ours.data(), dense(theirs.host.data(), 8, {ours.size() / 8}));
    bench.report.add_time("4,096 blocks of 16^3 x 5, " + layout_name(index_first), seconds.ours, seconds.baseline);
  }
}

void time_building_faces(Bench& bench) {
  bench.report.begin_group("building a batch", "the time for each copy in a batch of 24,576");
  constexpr int64_t kPadded = 6;
  const Stream stream;
  for (const bool index_first : {false, true}) {
    const auto seconds_for_each = [&](int count) {
      const Memory memory(8 * kPadded * kPadded * kPadded * 5 * count);
      const Batch batch;
      return seconds_to_build(batch, blocks_of(memory.data(), kPadded, count, index_first), 1, stream) / (6 * count);
    };
    bench.report.add_time("each of 251,904 faces, " + layout_name(index_first), seconds_for_each(164 * 256),
                          seconds_for_each(4096));
  }
}

// The six faces of the interior of a cube with five variables.
std::vector<fundal_view> faces_of(const void* array, int64_t side) {
  const fundal_view cube = dense(array, 8, {side, side, side, 5});
  std::vector<fundal_view> faces;
  for (int axis = 0; axis < 3; ++axis) {
    for (const int64_t first : {kGhostLayers, side - 2 * kGhostLayers}) faces.push_back(layers(cube, axis, first));
  }
  return faces;
}

}  // namespace

void interiors(Bench& bench) {
  bench.report.begin_group("interiors", "a plain device copy, or the vendor's memset, of as many bytes");
  for (const int64_t side : {64, 128, 256}) time_interior(bench, side);
}

void reversing_transposes(Bench& bench) {
  bench.report.begin_group("reversing", "the same transpose with no axis reversed");
  const Source source(16 * 200 * 200 * 200);
  const Memory result(source.device.size());
  const Stream stream;
  for (const int64_t size : {3, 4, 8, 12, 16}) {
    for (const bool has_short_axis : {false, true}) {
      const int64_t planes = source.device.size() / size / (has_short_axis ? 5 * 1000 : 250 * 230);
      const Extents shape = has_short_axis ? Extents{5, 1000, planes} : Extents{250, 230, planes};
      const std::vector perm = has_short_axis ? std::vector{1, 2, 0} : std::vector{2, 1, 0};
      const auto turned = [&](const void* array, const std::string& reversed) {
        fundal_view view = dense(array, size, shape);
        for (const char axis : reversed) {
          const int k = axis - '1';
          view = section(view, k, view.extent[k] - 1, view.extent[k], -1);
        }
        return permuted(view, perm);
      };
      const fundal_view plain = turned(source.device.data(), "");
      const fundal_view dst = dense(result.data(), size, extents_of(plain));
      for (const std::string reversed : {"1", "2", "3", "123"}) {
        const std::string name = std::to_string(size) + "B " + (has_short_axis ? "5x1000xN 2x3x1" : "250x230xN 3x2x1") +
                                 ", reversing " + reversed;
        const fundal_view src = turned(source.device.data(), reversed);
        const auto ours = [&] { must(fundal_copy(&dst, &src, stream)); };
        const Seconds seconds = time_launches(stream, ours, [&] { must(fundal_copy(&dst, &plain, stream)); });
        ours();
        verify(name, result.data(), turned(source.host.data(), reversed));
        bench.report.add_rate(name, 2 * static_cast<double>(size * element_count(dst)), seconds.ours, seconds.baseline);
      }
    }
  }
  bench.report.summarise();
}

void batches(Bench& bench) {
  time_transpose_in_batch(bench);
  time_running_faces(bench);
  time_building_faces(bench);
}

void halo_packing(Bench& bench) {
  bench.report.begin_group("halo", "the vendor's 3-D copies of the same six faces");
  const Stream stream;
  for (const int64_t side : {262, 38}) {
    const Source source(8 * side * side * side * 5);
    const std::vector<fundal_view> faces = faces_of(source.device.data(), side);
    const int64_t face_bytes = 8 * element_count(faces[0]);
    const Memory buffer(6 * face_bytes);
    const auto place_of = [&](std::size_t face) { return buffer.data() + face * unsigned_size(face_bytes); };

    const Batch batch;
    for (std::size_t k = 0; k < faces.size(); ++k) {
      const fundal_view packed = dense(place_of(k), 8, extents_of(faces[k]));
      must(fundal_batch_add(batch, &packed, &faces[k]));
    }
    const auto ours = [&] { must(fundal_batch_run(batch, stream)); };
    const auto by_vendor = [&] {
      for (std::size_t k = 0; k < faces.size(); ++k) {
        const BoxSize size{unsigned_size(8 * faces[k].extent[0]), unsigned_size(faces[k].extent[1]),
                           unsigned_size(faces[k].extent[2])};
        for (int64_t variable = 0; variable < 5; ++variable) {
          bench.vendor->copy_box({place_of(k) + variable * face_bytes / 5, size.row_bytes, size.rows},
                                 {section(faces[k], 3, variable, 1).data, unsigned_size(8 * side), unsigned_size(side)},
                                 size, stream.native());
        }
      }
    };
    for (const Action& pack : {Action(ours), Action(by_vendor)}) {
      scramble(buffer.data(), buffer.size());
      pack();
      for (std::size_t k = 0; k < faces.size(); ++k)
        verify("a halo", place_of(k), faces_of(source.host.data(), side)[k]);
    }
    const Seconds seconds = time_launches(stream, ours, by_vendor);
    bench.report.add_time(std::to_string(side) + "^3 x 5 real64, width 3", seconds.ours, seconds.baseline);
  }
}

}  // namespace bench
