// One process's view of an HDF5 file that it reads, and of the datasets there.
#pragma once

#include "io/descriptor.hpp"
#include "io/element.hpp"
#include "io/format.hpp"
#include "system/workers.hpp"

namespace fundal::io {

// An array in the file, with no regard to checksums.
class Stored {
 public:
  // Refuses sizes that the file is too short for.
  explicit Stored(Id dataset);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Element element() const { return element_; }

  // Whether the values lie in one run, just as in memory. Then many threads can read them, without HDF5.
  [[nodiscard]] bool is_plain() const { return offset_.has_value(); }
  void read_plain(int64_t first_byte, std::span<std::byte> bytes) const { file_.read(*offset_ + first_byte, bytes); }

  void read_through_hdf5(const GlobalBox& box, void* values) const;

 private:
  Id dataset_;
  Shape shape_;
  Element element_;
  Id memory_type_;
  Descriptor file_;
  std::optional<int64_t> offset_;
};

class Dataset {
 public:
  Dataset(Id values, std::optional<Id> checksums);

  [[nodiscard]] const Shape& shape() const { return values_.shape(); }
  [[nodiscard]] const Blocks& blocks() const { return blocks_; }

  // What `read` should be asked for, to fill an array of `wanted`. Refuses a type that does not convert.
  [[nodiscard]] Element element_to_read(Element wanted) const;

  // Reads and verifies a box of blocks.
  void read(const GlobalBox& box, Element element, std::span<std::byte> values, Workers& workers) const;

 private:
  void read_as_stored(const GlobalBox& box, std::span<std::byte> values, Workers& workers) const;
  void read_adapting(const GlobalBox& box, Element element, std::span<std::byte> values, Workers& workers) const;
  void verify(Span run, const std::byte* values) const;

  Stored values_;
  Blocks blocks_;
  std::optional<Stored> checksums_;
};

class Source {
 public:
  // Refuses what is not HDF5, and a newer format.
  explicit Source(const Path& path);

  [[nodiscard]] bool is_at(const Path& path) const;

  [[nodiscard]] std::optional<Shape> shape_of(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return shape_of(name).has_value(); }
  [[nodiscard]] Dataset dataset(const std::string& name) const;

 private:
  Id file_;
  bool is_ours_ = false;
};

[[noreturn]] void refuse_absent_dataset();

}  // namespace fundal::io
