#include "io/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.hpp"

namespace fundal::io {

int check_system(int result, const char* action) {
  if (result < 0) fail(FUNDAL_ERR_BACKEND, "cannot {}: {}", action, std::generic_category().message(errno));
  return result;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::open(const Path& path, int flags, const char* action) {
  return Descriptor(check_system(::open(path.c_str(), flags | O_CLOEXEC, DEFFILEMODE), action));
}

void Descriptor::read(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(number_, bytes.data(), bytes.size(), offset));
    if (count < 0) check_system(-1, "read");
    if (count == 0) fail(FUNDAL_ERR_CORRUPTED, "the file is truncated: it ends before byte {}", offset);
    offset += count;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void Descriptor::write(int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pwrite(number_, bytes.data(), bytes.size(), offset));
    if (count < 0) check_system(-1, "write");
    offset += count;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void Descriptor::sync() const {
  // EINVAL is from a file system that has nothing to sync, as some have for a folder.
  if (fsync(number_) != 0 && errno != EINVAL) check_system(-1, "write to the disk");
}

bool Descriptor::is_at(const Path& path) const {
  struct stat ours{};
  struct stat named{};
  return fstat(number_, &ours) == 0 && stat(path.c_str(), &named) == 0 && ours.st_dev == named.st_dev &&
         ours.st_ino == named.st_ino;
}

}  // namespace fundal::io
