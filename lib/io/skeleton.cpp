#include "io/skeleton.hpp"

#include <algorithm>

#include "io/format.hpp"

namespace fundal::io {
namespace {

constexpr hsize_t kLeastAlignedBytes = 1 * MiB;

// Without times, equal values make equal files.
Id creation_properties(hid_t kind) {
  Id properties(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

}  // namespace

Skeleton::Skeleton() {
  const Hdf5Lock lock;
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  image_.attach(access);
  // The oldest layout in which HDF5 keeps checksums of its own records.
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  checked(H5Pset_alignment(access, kLeastAlignedBytes, kCpuPageBytes));
  file_ = Id(H5Fcreate("image", H5F_ACC_TRUNC, creation_properties(H5P_FILE_CREATE), access));
  const Id version(H5Acreate2(file_, kVersionAttribute, H5T_STD_I32LE, make_space({}), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(version, H5T_NATIVE_INT, &kFormatVersion));
}

Offsets Skeleton::add(const std::string& name, Element element, const Shape& shape, int64_t blocks) {
  const Hdf5Lock lock;
  const int64_t values = add_dataset(name, make_type(element), shape);
  if (const std::string alias = name_for_viewers(name); alias != name) {
    checked(H5Lcreate_hard(file_, name.c_str(), file_, alias.c_str(), make_way_for(alias), H5P_DEFAULT));
  }
  return {values, add_dataset(name_of_checksums(name), H5T_NATIVE_INT64, {blocks})};
}

Id Skeleton::make_way_for(const std::string& name) {
  Id link(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
    const std::string group = name.substr(0, end);
    if (checked(H5Lexists(file_, group.c_str(), H5P_DEFAULT)) > 0) continue;
    const Id made(H5Gcreate2(file_, group.c_str(), link, creation_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
  }

  return link;
}

int64_t Skeleton::add_dataset(const std::string& name, hid_t type, const Shape& shape) {
  const Id link = make_way_for(name);
  const Id creation = creation_properties(H5P_DATASET_CREATE);
  checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  const Id dataset(H5Dcreate2(file_, name.c_str(), type, make_space(shape), link, creation, H5P_DEFAULT));
  const auto bytes = static_cast<int64_t>(H5Dget_storage_size(dataset));
  if (bytes == 0) return 0;
  const int64_t offset = checked(static_cast<int64_t>(H5Dget_offset(dataset)));
  room_.push_back({offset, offset + bytes});
  return offset;
}

std::vector<Patch> Skeleton::finish() {
  const Hdf5Lock lock;
  checked(H5Fclose(file_.release()));
  room_.push_back({image_.allocated, image_.allocated});
  std::ranges::sort(room_, {}, &Span::begin);

  std::vector<Patch> patches;
  int64_t offset = 0;
  for (const Span room : room_) {
    if (room.begin > offset) {
      patches.push_back({offset, std::vector<std::byte>(static_cast<std::size_t>(room.begin - offset))});
      image_.read(offset, patches.back().bytes);
    }
    offset = room.end;
  }
  return patches;
}

}  // namespace fundal::io
