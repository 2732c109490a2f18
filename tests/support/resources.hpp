// The C interface with destructors and exceptions, for the benchmark and the tests.
#pragma once

#include <fundal.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

namespace support {

constexpr int64_t KiB = 1024;
constexpr int64_t MiB = 1024 * KiB;
constexpr int64_t GiB = 1024 * MiB;

using Bytes = std::vector<std::byte>;
using Extents = std::vector<int64_t>;

constexpr std::size_t unsigned_size(int64_t count) { return static_cast<std::size_t>(count); }

inline void must(fundal_status status) {
  if (status != FUNDAL_SUCCESS) throw std::runtime_error(fundal_last_error());
}

// Beside the FUNDAL_SPACE_ constants.
constexpr int kPageable = -1;

class Memory {
 public:
  explicit Memory(int64_t bytes, int space = FUNDAL_SPACE_DEVICE, const char* label = nullptr,
                  int device = FUNDAL_CURRENT_DEVICE)
      : bytes_(bytes), pageable_(unsigned_size(space == kPageable ? bytes : 0)), data_(pageable_.data()) {
    const fundal_alloc_options options{sizeof options, device, space, nullptr, label};
    if (space != kPageable) must(fundal_alloc(&data_, unsigned_size(bytes), &options));
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    if (data_ != pageable_.data()) fundal_free(data_);
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }
  [[nodiscard]] int64_t size() const { return bytes_; }

  void write(const Bytes& values) const { must(fundal_memcpy(data_, values.data(), values.size(), nullptr)); }

  [[nodiscard]] Bytes read() const {
    Bytes values(unsigned_size(bytes_));
    must(fundal_memcpy(values.data(), data_, values.size(), nullptr));
    return values;
  }

 private:
  int64_t bytes_;
  Bytes pageable_;
  void* data_;
};

// Converts to the C handle that it owns.
template <class Handle, fundal_status (*kDestroy)(Handle)>
class Owned {
 public:
  template <class... Parameters, class... Arguments>
  explicit Owned(fundal_status (*create)(Handle*, Parameters...), Arguments... arguments) {
    must(create(&handle_, arguments...));
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { kDestroy(handle_); }

  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

struct Stream : Owned<fundal_stream, fundal_stream_destroy> {
  explicit Stream(unsigned flags = FUNDAL_STREAM_NON_BLOCKING) : Owned(fundal_stream_create, flags, 0) {}

  [[nodiscard]] void* native() const {
    void* handle = nullptr;
    must(fundal_stream_native(*this, &handle));
    return handle;
  }

  void sync() const { must(fundal_stream_sync(*this)); }
};

struct Event : Owned<fundal_event, fundal_event_destroy> {
  explicit Event(unsigned flags = 0) : Owned(fundal_event_create, flags) {}
};

struct Batch : Owned<fundal_batch, fundal_batch_destroy> {
  Batch() : Owned(fundal_batch_create) {}
};

struct Index : Owned<fundal_index, fundal_index_destroy> {
  template <class Position>
  explicit Index(const std::vector<Position>& positions, int first = 0)
      : Index(fundal_view{const_cast<Position*>(positions.data()),
                          sizeof(Position),
                          1,
                          {std::ssize(positions)},
                          {sizeof(Position)}},
              first) {}
  Index(const fundal_view& positions, int first) : Owned(fundal_index_create, &positions, first) {}
};

// Ends the capture on a stream.
struct Graph : Owned<fundal_graph, fundal_graph_destroy> {
  explicit Graph(fundal_stream stream) : Owned(fundal_graph_end, stream) {}
};

struct Mirror : Owned<fundal_mirror, fundal_mirror_destroy> {
  Mirror(void* array, std::size_t bytes) : Owned(fundal_mirror_create, array, bytes, nullptr) {}
};

struct Heap : Owned<fundal_heap, fundal_heap_destroy> {
  explicit Heap(int64_t bytes) : Owned(fundal_heap_create, unsigned_size(bytes), nullptr) {}

  [[nodiscard]] fundal_heap_stats stats() const {
    fundal_heap_stats result = FUNDAL_HEAP_STATS_INIT;
    must(fundal_heap_get_stats(*this, &result));
    return result;
  }
};

inline fundal_stats stats(int device = FUNDAL_ALL_DEVICES) {
  fundal_stats result = FUNDAL_STATS_INIT;
  must(fundal_get_stats(device, &result));
  return result;
}

inline fundal_view dense(const void* data, int64_t element_size, const Extents& extents) {
  fundal_view view{};
  must(fundal_view_dense(&view, const_cast<void*>(data), unsigned_size(element_size), static_cast<int>(extents.size()),
                         extents.data()));
  return view;
}

// `count` indices along an axis, from `first` in steps of `step`.
inline fundal_view section(fundal_view view, int axis, int64_t first, int64_t count, int64_t step = 1) {
  view.data = static_cast<std::byte*>(view.data) + first * view.stride[axis];
  view.extent[axis] = count;
  view.stride[axis] *= step;
  return view;
}

// Axis k of the result is axis perm[k] of the view.
inline fundal_view permuted(const fundal_view& view, const std::vector<int>& perm) {
  fundal_view result = view;
  for (std::size_t k = 0; k < perm.size(); ++k) {
    result.extent[k] = view.extent[perm[k]];
    result.stride[k] = view.stride[perm[k]];
  }
  return result;
}

inline Extents extents_of(const fundal_view& view) { return {view.extent, view.extent + view.rank}; }

inline int64_t element_count(const fundal_view& view) {
  int64_t count = 1;
  for (int k = 0; k < view.rank; ++k) count *= view.extent[k];
  return count;
}

// Calls `visit` with the address of each element from number `first` up to `end`, first axis fastest. This plain loop
// is the reference that all results are checked against.
template <class Visit>
void for_each_element(const fundal_view& view, int64_t first, int64_t end, Visit visit) {
  if (first >= end) return;
  int64_t index[FUNDAL_MAX_RANK] = {};
  int64_t offset = 0;
  for (int64_t k = 0, rest = first; k < view.rank; rest /= view.extent[k++]) {
    index[k] = rest % view.extent[k];
    offset += index[k] * view.stride[k];
  }
  for (int64_t number = first; number < end; ++number) {
    visit(static_cast<std::byte*>(view.data) + offset);
    for (int k = 0; k < view.rank; ++k) {
      offset += view.stride[k];
      if (++index[k] < view.extent[k]) break;
      offset -= view.stride[k] * view.extent[k];
      index[k] = 0;
    }
  }
}

inline void randomise(std::byte* data, int64_t bytes, std::uint64_t seed) {
  for (int64_t done = 0; done < bytes; done += 8) {
    std::uint64_t word = (seed + 1) * 0xD1342543DE82EF95U + static_cast<std::uint64_t>(done) * 0x9E3779B97F4A7C15U;
    word = (word ^ word >> 32U) * 0xD6E8FEB86659FD93U;
    word ^= word >> 32U;
    if (done + 8 <= bytes) {
      std::memcpy(data + done, &word, 8);
    } else {
      std::memcpy(data + done, &word, unsigned_size(bytes - done));
    }
  }
}

inline Bytes random_bytes(int64_t count, std::uint64_t seed) {
  Bytes values(unsigned_size(count));
  randomise(values.data(), count, seed);
  return values;
}

}  // namespace support
