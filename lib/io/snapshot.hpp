// Pinned host memory for a piece of an array on its way to or from a file, within FUNDAL_SNAPSHOT_MEMORY.
#pragma once

#include "io/ranks.hpp"
#include "operations/submission.hpp"
#include "runtime/runtime.hpp"

namespace fundal::io {

// This process's limit, in bytes.
int64_t snapshot_limit(const Settings& settings, int ranks_on_node);

class Snapshot {
 public:
  // For an array without gaps. Waits while the process's other snapshots leave no room.
  Snapshot(Runtime& running, int device, const View& shape, fundal_type type, int64_t limit);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  [[nodiscard]] const Operand& array() const { return array_; }
  [[nodiscard]] std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(array_.view.data), static_cast<std::size_t>(byte_count(array_.view))};
  }

  // For a snapshot that the stream's work so far fills.
  void follow(Queue stream);

  // Any thread may call it.
  void wait_until_filled();

 private:
  Backend& backend_;
  Operand array_;
  Pool& pool_;
  Pool::Block* block_ = nullptr;
  NativeEvent filled_ = nullptr;
};

}  // namespace fundal::io
