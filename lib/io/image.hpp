// An HDF5 file in memory, of which only what HDF5 writes takes room.
//
// HDF5 cannot close a file after a failed write, and may then crash as the program ends. So it never sees the disk.
#pragma once

#include <array>
#include <map>

#include "io/hdf5.hpp"

namespace fundal::io {

class Image {
 public:
  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  // Has a list of file access properties lead here. The image must outlive the file.
  void attach(hid_t access);

  // What has never been written is zero.
  void read(int64_t offset, std::span<std::byte> bytes) const;
  void write(int64_t offset, std::span<const std::byte> bytes);

  int64_t allocated = 0;  // the file's size, as HDF5 has set it
  int64_t written = 0;    // the end of the last write

 private:
  static constexpr int64_t kPageBytes = 4096;

  std::map<int64_t, std::array<std::byte, kPageBytes>> pages_;
  Id driver_;
};

}  // namespace fundal::io
