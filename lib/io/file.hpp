// What files for reading and for writing have in common.
#pragma once

#include "io/descriptor.hpp"
#include "io/element.hpp"
#include "io/format.hpp"
#include "io/snapshot.hpp"

namespace fundal::io {

// An array as the caller gave it, unchecked.
struct ArrayArguments {
  const View* view = nullptr;
  fundal_type type = FUNDAL_TYPE_OTHER;
  int dims = 0;
  const int64_t* lower = nullptr;
  fundal_stream stream = nullptr;
};

// This rank's part of a dataset.
struct Part {
  Operand array;
  Element element;
  GlobalBox box;
  int dims = 0;  // the axes along which the box may be less than whole
  fundal_stream stream_handle = nullptr;
  OptionalStream stream;
  int device = 0;

  // The section that holds some of the box's cells.
  [[nodiscard]] Operand holding(const GlobalBox& cells) const {
    return array.viewed_as(part_of(array.view, box, cells));
  }
};

// The same error, beginning with what it is about: `file "a.h5": ...`.
[[noreturn]] void rethrow_about(const std::string& subject);

// Unless a member says otherwise it is collective, and fails on all ranks or none.
class File {
 public:
  File(Runtime& running, std::unique_ptr<Ranks> ranks, const char* path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  // As the program gave it.
  [[nodiscard]] const std::string& path() const { return path_; }

  // Not collective. Nothing if there is no such dataset.
  [[nodiscard]] virtual std::optional<Shape> shape_of(const std::string& name) const = 0;

  [[nodiscard]] bool is_open() const { return is_open_; }
  virtual void close() { is_open_ = false; }
  virtual void wait() {}

 protected:
  enum class Use { source, destination };

  // These are not collective.
  void require_open() const;
  [[nodiscard]] Part locate(const ArrayArguments& arguments, Use use) const;
  [[nodiscard]] std::shared_ptr<Snapshot> snapshot_for(const Part& part, const GlobalBox& cells, Element element) const;

  // Converts as the types of the two sides ask, on the part's stream.
  void copy(const Operand& dst, const Operand& src, const Part& part) const;

  // How many blocks go into one snapshot; the same on all ranks.
  [[nodiscard]] int64_t blocks_in_piece(const Blocks& blocks) const;

  [[nodiscard]] Runtime& running() const { return running_; }
  [[nodiscard]] const Ranks& ranks() const { return *ranks_; }
  [[nodiscard]] const Path& target() const { return target_; }

 private:
  Runtime& running_;
  std::unique_ptr<Ranks> ranks_;
  std::string path_;
  Path target_;
  int64_t snapshot_limit_;
  int64_t piece_bytes_ = 0;
  bool is_open_ = true;
};

}  // namespace fundal::io
