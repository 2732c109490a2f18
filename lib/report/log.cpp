#define FMT_HEADER_ONLY 1
#include "report/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace fundal {
namespace {

// Outside spdlog's registry, which may be the program's own, and never destroyed, since we log at exit.
spdlog::logger& logger() {
  static spdlog::logger* const instance = [] {
    auto* created = new spdlog::logger("fundal", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    created->set_pattern("FUNDAL %l: %v");
    created->set_level(spdlog::level::warn);
    return created;
  }();
  return *instance;
}

}  // namespace

void set_log_level(LogLevel level) { logger().set_level(static_cast<spdlog::level::level_enum>(level)); }

void log(LogLevel level, std::string_view message) {
  logger().log(static_cast<spdlog::level::level_enum>(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace fundal
