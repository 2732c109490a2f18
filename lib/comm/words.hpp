// What ranks tell each other, as lists of int64.
#pragma once

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace fundal::mpi {

using Words = std::vector<int64_t>;
using Letters = std::map<int, Words>;  // by rank

inline void append(Words& words, std::span<const int64_t> more) { words.insert(words.end(), more.begin(), more.end()); }

inline void append_bytes(Words& words, std::span<const std::byte> bytes) {
  const std::size_t start = words.size() + 1;
  words.push_back(std::ssize(bytes));
  words.resize(start + (bytes.size() + sizeof(int64_t) - 1) / sizeof(int64_t));
  if (!bytes.empty()) std::memcpy(&words[start], bytes.data(), bytes.size());
}

inline void append_text(Words& words, std::string_view text) { append_bytes(words, std::as_bytes(std::span(text))); }

inline void append_error(Words& words, const Error& error) {
  words.push_back(error.status());
  append_text(words, error.what());
}

// Takes things off the front of a list, in the order in which they were appended.
class Reader {
 public:
  explicit Reader(std::span<const int64_t> words) : rest_(words) {}

  [[nodiscard]] std::span<const int64_t> rest() const { return rest_; }

  std::span<const int64_t> words(int64_t count) {
    const std::span<const int64_t> taken = rest_.first(static_cast<std::size_t>(count));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  int64_t word() { return words(1).front(); }
  int integer() { return static_cast<int>(word()); }

  std::string_view text() {
    const int64_t length = word();
    return {reinterpret_cast<const char*>(words(ceil_div(length, sizeof(int64_t))).data()),
            static_cast<std::size_t>(length)};
  }

  template <class Bytes>
  Bytes bytes() {
    Bytes result;
    text().copy(reinterpret_cast<char*>(result.data()), result.size());
    return result;
  }

  Error error() {
    const fundal_status status = integer();
    return {status, std::string(text())};
  }

 private:
  std::span<const int64_t> rest_;
};

}  // namespace fundal::mpi
