#include "base/trace.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/log.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

// Follows every event and is overwritten by the next, so the file is whole JSON however the program ends.
constexpr std::string_view kEnding = "\n]\n";

std::string json(std::string_view raw) {
  std::string result = "\"";
  for (const char letter : printable(raw)) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

std::string json(int64_t number) { return std::to_string(number); }
std::string json(double number) { return text("{:.3f}", number); }

std::string microseconds(Trace::Clock::duration time) {
  return json(std::chrono::duration<double, std::micro>(time).count());
}

}  // namespace

Trace::Trace(const std::string& file)
    : file_(file), descriptor_(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "FUNDAL_TRACE={} cannot be written: {}", in_quotes(file),
         std::generic_category().message(errno));
  }
  append("process_name", R"("ph":"M")", {{"name", std::string_view("libfundal")}});
}

Trace::~Trace() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Trace::slice(std::string_view name, Clock::time_point start, std::initializer_list<Field> fields) {
  append(
      name,
      text(R"("ph":"X","ts":{},"dur":{})", microseconds(start.time_since_epoch()), microseconds(Clock::now() - start)),
      fields);
}

void Trace::counter(std::string_view name, int64_t bytes) {
  append(name, text(R"("ph":"C","ts":{})", microseconds(Clock::now().time_since_epoch())), {{"bytes", bytes}});
}

void Trace::append(std::string_view name, const std::string& timing, std::initializer_list<Field> fields) {
  std::string arguments;
  for (const Field& field : fields) {
    if (!arguments.empty()) arguments += ',';
    arguments += json(field.key) + ':' + std::visit([](auto value) { return json(value); }, field.value);
  }

  const std::scoped_lock lock(mutex_);
  if (descriptor_ < 0) return;
  const std::string event =
      text(R"({}{{"name":{},{},"pid":{},"tid":{},"args":{{{}}}}}{})", written_ == 0 ? "[\n" : ",\n", json(name), timing,
           getpid(), gettid(), arguments, kEnding);
  if (pwrite(descriptor_, event.data(), event.size(), written_) == std::ssize(event)) {
    written_ += std::ssize(event) - std::ssize(kEnding);
    return;
  }
  log(LogLevel::warn, text("the trace {} stops here: it cannot be written", in_quotes(file_)));
  close(descriptor_);
  descriptor_ = -1;
}

}  // namespace fundal
