// The names of the C interface's constants, for messages about one that was passed in the wrong place.
#pragma once

#include <cstdint>
#include <string>

namespace fundal {

// "301 (FUNDAL_OP_SUM)", "3072 (FUNDAL_STREAM_NON_BLOCKING | FUNDAL_EVENT_BLOCKING_SYNC)", or the bare number.
std::string constant_text(int64_t value);

// The flags among `bits` by name, joined by " | ".
std::string flag_names(int64_t bits);

// Every flag is at least this, and every other constant is less.
constexpr int64_t kLowestFlag = 0x400;

}  // namespace fundal
