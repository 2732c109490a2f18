#include "io/hdf5.hpp"

#include <algorithm>

#include "base/cleanup.hpp"
#include "base/text.hpp"

namespace fundal::io {
namespace {

std::recursive_mutex hdf5_mutex;

}  // namespace

Hdf5Lock::Hdf5Lock() : lock_(hdf5_mutex) {
  can_restore_ = H5Eget_auto2(H5E_DEFAULT, &programs_printer_, &its_context_) >= 0;
  if (can_restore_) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Lock::~Hdf5Lock() {
  if (can_restore_) H5Eset_auto2(H5E_DEFAULT, programs_printer_, its_context_);
}

void fail_in_hdf5(fundal_status status, const char* problem) {
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* words) -> herr_t {
    if (depth == 0 && error->desc != nullptr) best_effort([&] { *static_cast<std::string*>(words) = error->desc; });
    return 0;
  };
  std::string words;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &words);
  H5Eclear2(H5E_DEFAULT);
  fail(status, "{} ({})", problem, printable(words));
}

Id::~Id() {
  if (id_ < 0) return;
  const Hdf5Lock lock;
  H5Idec_ref(id_);
}

Id make_space(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.rbegin(), shape.rend());
  return Id(shape.empty() ? H5Screate(H5S_SCALAR)
                          : H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

Shape shape_of_space(hid_t space) {
  if (from_file(H5Sget_simple_extent_type(space)) == H5S_NULL) return {0};
  const int rank = from_file(H5Sget_simple_extent_ndims(space));
  if (rank > FUNDAL_MAX_RANK) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "it has {} dimensions, and the most is {}", rank, FUNDAL_MAX_RANK);
  }
  std::vector<hsize_t> extents(static_cast<std::size_t>(rank));
  from_file(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  if (std::ranges::any_of(extents, [](hsize_t extent) { return std::cmp_greater(extent, kMaxBytes); })) {
    fail(FUNDAL_ERR_CORRUPTED, "its shape is absurd");
  }
  return {extents.rbegin(), extents.rend()};
}

void select_box(hid_t space, const GlobalBox& box) {
  if (checked(H5Sget_simple_extent_ndims(space)) == 0) return;
  std::vector<hsize_t> first;
  std::vector<hsize_t> count;
  for (auto along = box.rbegin(); along != box.rend(); ++along) {
    first.push_back(static_cast<hsize_t>(along->begin));
    count.push_back(static_cast<hsize_t>(along->size()));
  }
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr));
}

std::optional<Id> find_dataset(hid_t file, const std::string& name) {
  // HDF5 takes a missing group for an error, which could not be told from damage.
  for (std::size_t end = name.find('/');; end = name.find('/', end + 1)) {
    const std::string path = name.substr(0, end);
    if (from_file(H5Lexists(file, path.c_str(), H5P_DEFAULT)) == 0) return std::nullopt;
    if (from_file(H5Oexists_by_name(file, path.c_str(), H5P_DEFAULT)) == 0) return std::nullopt;
    Id object(from_file(H5Oopen(file, path.c_str(), H5P_DEFAULT)));
    const bool is_last = end == std::string::npos;
    if (H5Iget_type(object) != (is_last ? H5I_DATASET : H5I_GROUP)) return std::nullopt;
    if (is_last) return object;
  }
}

}  // namespace fundal::io
