// Messages to standard error.
#pragma once

#include <string_view>

namespace fundal {

// In spdlog's order.
enum class LogLevel { trace, debug, info, warn, error, critical, off };

void set_log_level(LogLevel level);
void log(LogLevel level, std::string_view message);

}  // namespace fundal
