// An open file of the operating system.
#pragma once

#include <filesystem>
#include <span>
#include <utility>

#include "base/numbers.hpp"

namespace fundal::io {

using Path = std::filesystem::path;

// Throws errno's meaning as FUNDAL_ERR_BACKEND, if a system call has failed. `action` goes after "cannot".
int check_system(int result, const char* action);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  static Descriptor open(const Path& path, int flags, const char* action);

  [[nodiscard]] int number() const { return number_; }

  void read(int64_t offset, std::span<std::byte> bytes) const;
  void write(int64_t offset, std::span<const std::byte> bytes) const;
  void sync() const;

  // Whether the path still leads to this file.
  [[nodiscard]] bool is_at(const Path& path) const;

 private:
  int number_ = -1;
};

}  // namespace fundal::io
