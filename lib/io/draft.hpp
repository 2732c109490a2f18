// A file under a hidden name beside its target, until the last of its writers is done and renames it.
//
// The writers find out who is last through the file system, since their background threads may not use MPI. Each has a
// token in a folder beside the draft. When its bytes are on the disk, it removes its token and tries to remove the
// folder, which the server lets only one of them do. A writer that fails or dies leaves its token, and so the target.
#pragma once

#include <optional>

#include "io/descriptor.hpp"

namespace fundal::io {

// The file that a path means, wherever the program moves: absolute, and beyond any symbolic link.
Path target_of(const Path& path);

// A small file that appears with the main one.
struct Companion {
  Path target;
  std::string text;
};

class Draft {
 public:
  // For the first writer. Refuses a target that is not an ordinary file which may be written.
  Draft(Path target, int writers);

  // For each of the others.
  Draft(Path target, const std::string& name, int writer);

  [[nodiscard]] std::string name() const { return path_.filename(); }
  [[nodiscard]] const Path& target() const { return target_; }

  // After a failure the writer must not finish.
  void write(int64_t offset, std::span<const std::byte> bytes) const;

  // Each writer's last step.
  void finish(const std::optional<Companion>& companion);

  // Once no writer needs its token.
  void remove() noexcept;

  // Removes what killed jobs have left in the folder.
  void sweep() const;

 private:
  [[nodiscard]] Path tokens() const;
  void take_part(int writer);
  [[nodiscard]] bool leaves_last() const;
  void rename();

  Path target_;
  Path path_;
  Path token_;  // empty for a lone writer
  Descriptor file_;
};

}  // namespace fundal::io
