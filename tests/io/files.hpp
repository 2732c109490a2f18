// Folders, files and arrays for the tests of fundal_io.h.
#pragma once

#include <fundal_io.h>

#include <filesystem>
#include <fstream>

#include "support/arenas.hpp"

namespace support {

// An empty folder in the working one, which goes with all that it has.
class Folder {
 public:
  Folder() : path_("io-test-XXXXXX") { REQUIRE(mkdtemp(path_.data()) != nullptr); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

inline int64_t entries_in(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

inline Bytes contents_of(const std::string& path) {
  Bytes bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

inline void flip_bit(const std::string& path, int64_t byte, int bit = 0) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  const int value = file.seekg(byte).get();
  file.seekp(byte).put(static_cast<char>(value ^ (1 << bit)));
}

struct Box {
  Extents lower;
  Extents extents;
};

inline Box random_box_in(RandomViews& random, const Extents& shape) {
  Box box;
  for (const int64_t extent : shape) {
    box.lower.push_back(random.one_in(2) ? 0 : random.below(extent + 1));
    const int64_t room = extent - box.lower.back();
    box.extents.push_back(random.one_in(2) ? room : random.below(room + 1));
  }
  return box;
}

// The bytes of a box of a host array without gaps.
inline Bytes bytes_in(const Bytes& whole, int64_t element_size, const Extents& shape, const Box& box) {
  fundal_view view = dense(whole.data(), element_size, shape);
  for (std::size_t k = 0; k < shape.size(); ++k)
    view = section(view, static_cast<int>(k), box.lower[k], box.extents[k]);
  return gathered(view);
}

// The inside of an array with a ghost layer along its first two axes, in any memory.
class Interior {
 public:
  Interior(int64_t element_size, const Extents& extents, int space = FUNDAL_SPACE_DEVICE)
      : memory_(element_count(dense(nullptr, element_size, padded(extents))) * element_size, space),
        view_(dense(memory_.data(), element_size, padded(extents))) {
    for (int k = 0; k < std::min(view_.rank, 2); ++k) view_ = section(view_, k, 1, view_.extent[k] - 2);
    expect_ok(set_bytes(memory_.data(), memory_.size(), 0));
  }

  [[nodiscard]] const fundal_view* view() const { return &view_; }

  void set(const Bytes& values) const {
    const fundal_view host = like(values);
    expect_ok(fundal_copy(&view_, &host, nullptr));
  }

  [[nodiscard]] Bytes get() const {
    Bytes values(unsigned_size(element_count(view_)) * view_.element_size);
    const fundal_view host = like(values);
    expect_ok(fundal_copy(&host, &view_, nullptr));
    return values;
  }

 private:
  static Extents padded(Extents extents) {
    for (std::size_t k = 0; k < std::min<std::size_t>(extents.size(), 2); ++k) extents[k] += 2;
    return extents;
  }

  [[nodiscard]] fundal_view like(const Bytes& values) const {
    return dense(values.data(), static_cast<int64_t>(view_.element_size), extents_of(view_));
  }

  Memory memory_;
  fundal_view view_;
};

// Reals that single precision holds too.
template <class Real>
Bytes counting(const Extents& shape, int first = 0) {
  std::vector<Real> values(unsigned_size(element_count(dense(nullptr, 1, shape))));
  std::iota(values.begin(), values.end(), static_cast<Real>(first));
  return bytes_of(values);
}

inline fundal_status write_box(fundal_file file, const char* name, const Interior& array, const Extents& lower,
                               fundal_type type = FUNDAL_TYPE_REAL64, unsigned flags = 0,
                               fundal_stream stream = nullptr) {
  return fundal_file_write(file, name, array.view(), type, static_cast<int>(lower.size()), lower.data(), flags, stream);
}

inline fundal_status read_box(fundal_file file, const char* name, const Interior& array, const Extents& lower,
                              fundal_type type = FUNDAL_TYPE_REAL64, fundal_stream stream = nullptr) {
  return fundal_file_read(file, name, array.view(), type, static_cast<int>(lower.size()), lower.data(), stream);
}

// A file with one dataset "q", which counts from `first`.
inline void save_counting(const std::string& path, const Extents& shape, int first = 0) {
  const Interior q(8, shape);
  q.set(counting<double>(shape, first));
  fundal_file file = nullptr;
  expect_ok(fundal_file_create(&file, path.c_str()));
  expect_ok(write_box(file, "q", q, {}));
  expect_ok(fundal_file_close(&file, 0));
}

inline void expect_counting(const std::string& path, const Extents& shape, int first = 0) {
  const Interior q(8, shape);
  fundal_file file = nullptr;
  expect_ok(fundal_file_open(&file, path.c_str()));
  expect_ok(read_box(file, "q", q, {}));
  expect_ok(fundal_file_close(&file, 0));
  expect_same(q.get(), counting<double>(shape, first));
}

}  // namespace support
