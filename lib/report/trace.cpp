#include "report/trace.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"
#include "report/log.hpp"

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

[[noreturn]] void refuse(const std::string& file) {
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "FUNDAL_TRACE={} cannot be written: {}", in_quotes(file),
       std::generic_category().message(errno));
}

// -1 for a pipe or a device, where the ending could not be overwritten.
int open_trace(const std::string& file) {
  if (std::error_code ignored; std::filesystem::is_other(file, ignored)) {
    if (file != "/dev/null")
      log(LogLevel::warn, text("there is no trace: {} is not an ordinary file", in_quotes(file)));
    return -1;
  }
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) refuse(file);
  return descriptor;
}

}  // namespace

Trace::Trace(const std::string& file) : file_(file), descriptor_(open_trace(file)) {
  if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    std::filesystem::path own(file);
    file_ = own.replace_extension(text("{}{}", getpid(), own.extension().native()));
    log(LogLevel::warn,
        text("another process is writing the trace {}; this one's is {}", in_quotes(file), in_quotes(file_)));
    descriptor_ = open_trace(file_);
  }
  // Only now, so that another process's trace is never emptied.
  if (descriptor_ >= 0 && ftruncate(descriptor_, 0) != 0) refuse(file_);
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
  // A write past the limit on a file's size would end the program.
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  const bool fits = static_cast<rlim_t>(written_) + event.size() <= limit.rlim_cur;
  if (fits && pwrite(descriptor_, event.data(), event.size(), written_) == std::ssize(event)) {
    written_ += std::ssize(event) - std::ssize(kEnding);
    return;
  }
  // Part of the event may have replaced the ending, which needs no new room.
  const bool is_whole = written_ > 0 && pwrite(descriptor_, kEnding.data(), kEnding.size(), written_) > 0 &&
                        ftruncate(descriptor_, written_ + std::ssize(kEnding)) == 0;
  log(LogLevel::warn,
      text("the trace {} {}: there is no room for more", in_quotes(file_), is_whole ? "stops here" : "is unusable"));
  close(descriptor_);
  descriptor_ = -1;
}

}  // namespace fundal
