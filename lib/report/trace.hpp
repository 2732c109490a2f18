// FUNDAL_TRACE: a timeline in the JSON trace-event format, which Perfetto opens.
#pragma once

#include <chrono>
#include <cstdio>
#include <initializer_list>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>

#include "base/numbers.hpp"

namespace fundal {

class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  struct Field {
    std::string_view key;
    std::variant<int64_t, double, std::string_view> value;
  };

  explicit Trace(const std::string& file);
  ~Trace();

  // Something that the calling thread did from `start` until now.
  void slice(std::string_view name, Clock::time_point start, std::initializer_list<Field> fields);

  // A point of the curve `name`.
  void counter(std::string_view name, int64_t bytes);

 private:
  void append(std::string_view name, const std::string& timing, std::initializer_list<Field> fields);

  std::string file_;
  int descriptor_;
  int64_t written_ = 0;
  std::mutex mutex_;
};

}  // namespace fundal
