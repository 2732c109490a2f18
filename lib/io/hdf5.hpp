// HDF5's C interface, with owners and exceptions.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <utility>

#include "io/boxes.hpp"

namespace fundal::io {

// Held around all use of HDF5, which may have no thread support. It also keeps HDF5 from printing our errors.
class Hdf5Lock {
 public:
  Hdf5Lock();
  Hdf5Lock(const Hdf5Lock&) = delete;
  Hdf5Lock& operator=(const Hdf5Lock&) = delete;
  ~Hdf5Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t programs_printer_ = nullptr;
  void* its_context_ = nullptr;
  bool can_restore_ = false;
};

// Throws HDF5's latest error, in its own words.
[[noreturn]] void fail_in_hdf5(fundal_status status, const char* problem);

// The result of a call on something that we have made.
template <class Result>
Result checked(Result result) {
  if (result < 0) fail_in_hdf5(FUNDAL_ERR_BACKEND, "HDF5 has failed");
  return result;
}

// The result of a call that depends on a file's contents.
template <class Result>
Result from_file(Result result) {
  if (result < 0) fail_in_hdf5(FUNDAL_ERR_CORRUPTED, "the file is damaged, or HDF5 cannot read it");
  return result;
}

// Owns an identifier of any kind.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(checked(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_ = -1;
};

// These reverse the order of the axes.
Id make_space(const Shape& shape);
Shape shape_of_space(hid_t space);
void select_box(hid_t space, const GlobalBox& box);

// Nothing unless all groups in the name exist, and it leads to a dataset.
std::optional<Id> find_dataset(hid_t file, const std::string& name);

}  // namespace fundal::io
