#include "io/image.hpp"

#if H5_VERSION_GE(1, 13, 2)
#include <H5FDdevelop.h>
#endif

#include <algorithm>

namespace fundal::io {
namespace {

struct OpenImage : H5FD_t {
  Image* image;
};

Image& image_of(const H5FD_t* file) { return *static_cast<const OpenImage*>(file)->image; }

H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_MAX;
#endif
  driver.name = "fundal_image";
  driver.maxaddr = INT64_MAX;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(Image*);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
    return new (std::nothrow) OpenImage{{}, *static_cast<Image* const*>(H5Pget_driver_info(access))};
  };
  driver.close = [](H5FD_t* file) -> herr_t {
    delete static_cast<OpenImage*>(file);
    return 0;
  };
  driver.query = [](const H5FD_t*, unsigned long* features) -> herr_t {
    *features = H5FD_FEAT_AGGREGATE_METADATA;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<haddr_t>(image_of(file).written); };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<haddr_t>(image_of(file).allocated); };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) -> herr_t {
    image_of(file).allocated = static_cast<int64_t>(end);
    return 0;
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size, void* bytes) -> herr_t {
    image_of(file).read(static_cast<int64_t>(offset), {static_cast<std::byte*>(bytes), size});
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size, const void* bytes) -> herr_t {
    try {
      image_of(file).write(static_cast<int64_t>(offset), {static_cast<const std::byte*>(bytes), size});
      return 0;
    } catch (const std::bad_alloc&) {
      return -1;
    }
  };
  return driver;
}

}  // namespace

void Image::attach(hid_t access) {
  // For each file anew, since the program may restart HDF5 between two.
  const H5FD_class_t driver = driver_class();
  driver_ = Id(H5FDregister(&driver));
  Image* const self = this;
  checked(H5Pset_driver(access, driver_, static_cast<const void*>(&self)));
}

void Image::read(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const int64_t count = std::min(std::ssize(bytes), kPageBytes - offset % kPageBytes);
    const auto page = pages_.find(offset / kPageBytes);
    if (page == pages_.end()) {
      std::fill_n(bytes.begin(), count, std::byte{});
    } else {
      std::copy_n(page->second.begin() + offset % kPageBytes, count, bytes.begin());
    }
    offset += count;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void Image::write(int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const int64_t count = std::min(std::ssize(bytes), kPageBytes - offset % kPageBytes);
    std::copy_n(bytes.begin(), count, pages_[offset / kPageBytes].begin() + offset % kPageBytes);
    offset += count;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  written = std::max(written, offset);
}

}  // namespace fundal::io
